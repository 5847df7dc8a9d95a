"""Calibration versions (`generation` on the wire): building, activating and caching them."""
