"""Challenges: single-use tokens that let a phone make one call without an API key."""
