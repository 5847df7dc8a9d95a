"""Offline tools. The server never imports them."""
