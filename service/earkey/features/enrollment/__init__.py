"""`/enroll`: creates a profile, adds samples to it, or replaces it."""
