"""Parses a gesture document, in either wire form, into one stream for each sensor."""

import codecs
import struct
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np
import orjson
from numpy.typing import NDArray

from earkey.biometrics.gesture.units import SOURCES, Source
from earkey.errors import UnusableSample

type Signal = NDArray[np.float64]

MAX_BYTES = 4 * 1024 * 1024  # 30 s of both sensors at 500 Hz, with every digit of a double, is 2.6 MB.
# A parsed list or number takes 30 times the memory of its text, so MAX_BYTES alone does not bound memory. 30 s of both
# sensors at 1,000 Hz is 60,000 rows.
_MAX_ROWS = 70_000
_MAX_VALUES = 4 * _MAX_ROWS
_MAX_MAGNITUDE = 1e20  # Above nanoseconds since 1970, and safe to square.

_FORMAT_HINT = (
    'Send {"source": ..., "accelerometer": [[t, x, y, z], ...], "gyroscope": [[t, x, y, z], ...]} '
    'or {"source": ..., "rate_hz": 50, "windows": [[[ax, ay, az, gx, gy, gz], ...], ...]}.'
)


@dataclass(frozen=True)
class Stream:
    sensor: str
    times: Signal  # (N,) in seconds
    values: Signal  # (3, N) in SI units

    @property
    def mean_interval(self) -> float:
        return float(self.times[-1] - self.times[0]) / (len(self.times) - 1)

    @cached_property
    def intervals(self) -> Signal:
        return self.times[1:] - self.times[:-1]

    @cached_property
    def changes(self) -> NDArray[np.bool_]:
        """(N - 1,), true where a reading's values differ from the previous reading's."""
        return (self.values[:, 1:] != self.values[:, :-1]).any(axis=0)

    def select_readings(self, indices: slice | NDArray[np.intp] | NDArray[np.bool_]) -> Self:
        return type(self)(self.sensor, self.times[indices], self.values[:, indices])


@dataclass(frozen=True)
class Recording:
    """A parsed document, before any repair or quality check."""

    source: Source
    accelerometer: Stream  # may be empty
    gyroscope: Stream | None
    time_origin: float  # the document's timestamp at which the streams' times are 0

    def convert_timestamps(self, timestamps: Signal) -> Signal:
        """Convert from the document's clock and unit to the streams' times."""
        return (timestamps - self.time_origin) * self.source.time


def parse_recording(document: bytes) -> Recording:
    fields = _load_json(document)
    name = fields.get("source")
    source = SOURCES.get(name) if isinstance(name, str) else None
    if source is None:
        raise UnusableSample("unknown_source", f'Set "source" to the platform that recorded: {", ".join(SOURCES)}.')
    has_windows = fields.get("windows") is not None
    if has_windows == (fields.get("accelerometer") is not None) and (has_windows or fields.get("gyroscope") is None):
        raise _make_malformed_error('A gesture has either "accelerometer" or "windows". ' + _FORMAT_HINT)

    if has_windows:
        accelerometer, gyroscope = _parse_windows(fields["windows"])
        time_unit, time_origin = 1 / _parse_rate(fields.get("rate_hz")), 0.0
    else:
        accelerometer, gyroscope = _parse_readings(fields, "accelerometer"), _parse_readings(fields, "gyroscope")
        # The origin is subtracted before scaling, so that a clock since 1970 loses no more precision.
        time_unit = source.time
        time_origin = next((float(columns[0, -1]) for columns in (accelerometer, gyroscope) if columns.size), 0.0)

    def make_stream(sensor: str, columns: Signal, unit: float) -> Stream:
        return Stream(sensor, (columns[0] - time_origin) * time_unit, columns[1:] * unit)

    return Recording(
        source,
        make_stream("accelerometer", accelerometer, source.acceleration),
        # A device without a gyroscope reports nothing, nulls or zeros.
        make_stream("gyroscope", gyroscope, source.rotation) if gyroscope[1:].any() else None,
        time_origin,
    )


def _make_malformed_error(detail: str) -> UnusableSample:
    return UnusableSample("malformed_gesture", detail)


def _make_non_finite_error() -> UnusableSample:
    return UnusableSample(
        "non_finite_value",
        f"The gesture contains NaN, Infinity or a number as large as {_MAX_MAGNITUDE:.0e}. Omit such readings.",
    )


def _load_json(document: bytes) -> dict[str, Any]:
    if len(document) > MAX_BYTES or _has_too_many_values(document):
        raise UnusableSample(
            "gesture_too_large",
            f"A gesture is at most {MAX_BYTES >> 20} MB and {_MAX_ROWS:,} readings. Send only the lift, at 50 Hz.",
        )
    document = document.removeprefix(codecs.BOM_UTF8)
    if not document or document.isspace():
        raise UnusableSample("empty_sample", "The gesture is empty. " + _FORMAT_HINT)
    try:
        fields = orjson.loads(document)  # Rejects NaN, and nesting beyond 1,024 levels.
    except orjson.JSONDecodeError as error:
        if error.doc[error.pos : error.pos + 9].lstrip("-").lower().startswith(("nan", "inf")):
            raise _make_non_finite_error() from None
        raise _make_malformed_error(
            f"The gesture is not UTF-8 JSON, is truncated or is nested too deeply (at character {error.pos}). "
            + _FORMAT_HINT
        ) from None
    if not isinstance(fields, dict):
        raise _make_malformed_error("The gesture is not a JSON object. " + _FORMAT_HINT)
    return fields


def _has_too_many_values(document: bytes) -> bool:
    return len(document) > _MAX_ROWS and (
        document.count(b"[") + document.count(b"{") > _MAX_ROWS or document.count(b",") > _MAX_VALUES
    )


def _parse_rate(rate_hz: object) -> float:
    if isinstance(rate_hz, bool) or not isinstance(rate_hz, int | float) or not 1e-3 < rate_hz < 1e6:
        raise _make_malformed_error('With "windows", set "rate_hz" to the number of readings a second, such as 50.')
    return rate_hz


def _parse_windows(windows: object) -> tuple[Signal, Signal]:
    """Return each sensor's (4, N) columns, with the row index as the timestamp."""
    if not isinstance(windows, list) or not all(isinstance(window, list) for window in windows):
        raise _make_malformed_error('"windows" must be a list of windows, each a list of rows. ' + _FORMAT_HINT)
    rows = list(chain.from_iterable(windows))
    width = 3 if rows and isinstance(rows[-1], list) and len(rows[-1]) == 3 else 6
    values = _parse_rows(rows, width, "windows", "[ax, ay, az, gx, gy, gz], or each [ax, ay, az]")
    times = np.arange(len(rows), dtype=np.float64)[None]
    return _drop_nulls(np.concatenate([times, values[:3]])), _drop_nulls(np.concatenate([times, values[3:]]))


def _parse_readings(fields: dict[str, Any], sensor: str) -> Signal:
    rows = fields.get(sensor)
    return _drop_nulls(_parse_rows([] if rows is None else rows, 4, sensor, "[t, x, y, z]"))


def _parse_rows(rows: object, width: int, field: str, layout: str) -> Signal:
    """Return (width, N), with NaN for null."""
    if isinstance(rows, list):
        with suppress(TypeError, struct.error):
            return _convert_rows(rows, width)
        with suppress(TypeError, struct.error):
            expanded = ([None] * width if row is None else row for row in rows)
            return _convert_rows([[np.nan if value is None else value for value in row] for row in expanded], width)
    raise _make_malformed_error(f'Each row of "{field}" must be {layout}: a list of numbers, without quotes.')


def _convert_rows(rows: list[Any], width: int) -> Signal:
    """`struct` is the fastest conversion, and unlike NumPy's it rejects strings."""
    if not set(map(len, rows)) <= {width}:
        raise TypeError
    return np.frombuffer(struct.pack(f"{len(rows) * width}d", *chain.from_iterable(rows))).reshape(-1, width).T.copy()


def _drop_nulls(columns: Signal) -> Signal:
    """Drop the readings with a null, which browsers send until the sensor starts."""
    if np.abs(columns).max(initial=0) < _MAX_MAGNITUDE:  # False with a NaN
        return columns
    columns = columns[:, ~np.isnan(columns).any(axis=0)]
    if np.abs(columns).max(initial=0) >= _MAX_MAGNITUDE:
        raise _make_non_finite_error()
    return columns
