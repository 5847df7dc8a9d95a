"""Access to the calibration cache from routes."""

from typing import Annotated

from earkey.api.dependencies import inject_state
from earkey.features.calibration.cache import CalibrationCache

CalibrationCacheDep = Annotated[CalibrationCache, inject_state("calibration_cache")]
