"""Parses a column heading into a name, an axis and a unit."""

import math
import re
from dataclasses import dataclass

from earkey.biometrics.gesture.units import GRAVITY

SENSOR_LOGGER_TIME_NAME = "secondselapsed"
# In order of preference.
TIME_NAMES = (SENSOR_LOGGER_TIME_NAME, "t", "time", "timestamp", "seconds", "elapsed", "elapsedtime")


def index_by_spelling[Value](spellings: dict[Value, str]) -> dict[str, Value]:
    """Inverts a mapping from each value to its space-separated normalized spellings."""
    return {name: value for value, names in spellings.items() for name in names.split()}


# Factors to seconds, m/s² and rad/s. The acceleration unit "ms" is "m/s²" from a file that is not UTF-8.
TIME_UNITS = index_by_spelling(
    {1.0: "s sec seconds", 1e-3: "ms msec milliseconds", 1e-6: "us microseconds", 1e-9: "ns"}
)
ACCELERATION_UNITS = index_by_spelling({1.0: "ms2 mss ms mps2", GRAVITY: "g", GRAVITY / 1000: "mg"})
ANGULAR_VELOCITY_UNITS = index_by_spelling({1.0: "rads radsec rads1", math.pi / 180: "degs degsec dps"})
_UNITS = TIME_UNITS | ACCELERATION_UNITS | ANGULAR_VELOCITY_UNITS
_SYMBOLS = str.maketrans({"μ": "u", "°": "deg"})


@dataclass(frozen=True)
class Heading:
    text: str  # As written in the file.
    name: str  # Normalized, without the axis and the unit.
    axis: str | None
    unit: str | None


def normalize_name(text: str) -> str:
    """Lower-case ASCII letters and digits only."""
    return re.sub("[^a-z0-9]", "", text.lower().translate(_SYMBOLS))


def parse_heading(text: str) -> Heading:
    """Parses forms such as `ax`, `Acceleration x (m/s^2)`, `X [rad/s]`, `gyro_z_dps` and `time_ms`."""
    label, unit = text, None
    suffixed = re.fullmatch(r"(.+?)[_ ]+((?:m_|rad_|deg_)?[^_ ]+)", text.strip())
    if bracketed := re.search(r"[(\[](.*)[)\]]", text):
        label, unit = text[: bracketed.start()], normalize_name(bracketed[1])
    elif suffixed and normalize_name(suffixed[2]) in _UNITS:
        label, unit = suffixed[1], normalize_name(suffixed[2])
    name = normalize_name(label).replace("axis", "")
    if name.endswith(("x", "y", "z")):
        return Heading(text, name[:-1], name[-1], unit)
    if name.startswith(("x", "y", "z")):
        return Heading(text, name[1:], name[0], unit)
    return Heading(text, name, None, unit)
