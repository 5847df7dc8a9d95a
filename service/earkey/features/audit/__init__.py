"""The audit log: every decision and every change, written in the same transaction."""
