"""Tenants, which are managed from the command line."""
