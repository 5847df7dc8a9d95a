"""The units and signs in which each platform reports its sensors."""

import math
from dataclasses import dataclass

GRAVITY = 9.80665  # m/s², standard
TIME_UNITS = {1.0: "seconds", 1e-3: "milliseconds", 1e-6: "microseconds", 1e-9: "nanoseconds"}


@dataclass(frozen=True)
class Source:
    """Multiply a platform's value by the factor to get the SI value."""

    name: str
    time: float
    acceleration: float
    rotation: float

    @property
    def acceleration_unit(self) -> str:
        return "m/s²" if abs(self.acceleration) == 1 else "g"

    @property
    def rotation_unit(self) -> str:
        return "rad/s" if self.rotation == 1 else "deg/s"


SOURCES = {
    source.name: source
    for source in (
        Source("si", 1.0, 1.0, 1.0),
        Source("android", 1e-9, 1.0, 1.0),
        Source("ios", 1.0, -GRAVITY, 1.0),
        Source("web", 1e-3, 1.0, math.pi / 180),
        Source("web-ios", 1e-3, -1.0, math.pi / 180),
    )
}
