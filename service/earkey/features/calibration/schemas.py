"""Calibration bodies."""

from typing import Literal

from pydantic import BaseModel, Field

from earkey.api.schemas import Timestamp
from earkey.biometrics.matching import Evidence

CalibrationStatus = Literal["measured", "provisional"]


class CalibrationState(BaseModel):
    status: CalibrationStatus
    generation: str
    engine: str = Field(description="The active one. It follows the policy's as soon as that is calibrated.")
    model_hash: str
    built_at: Timestamp
    rebuild_due: bool = Field(description="A newer calibration is being built, or is about to be.")
    users: int
    evidence: Evidence
