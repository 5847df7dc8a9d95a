"""Checks that a clip and a gesture record the same movement, and that the ear photo belongs to that clip."""

from earkey.biometrics.liveness.assessment import LivenessStatus, check_liveness

__all__ = ["LivenessStatus", "check_liveness"]
