"""Templates: derived from a profile's samples under one calibration version, and rebuilt when either changes."""
