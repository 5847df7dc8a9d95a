"""Health checks, metrics and data expiry."""
