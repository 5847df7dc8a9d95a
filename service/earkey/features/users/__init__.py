"""Enrolled users: their profiles, samples, lockout state, replay history, export and erasure."""
