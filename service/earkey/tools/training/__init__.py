"""Rebuilding the models that ship with the service."""
