"""The readings of one sensor in a table, with times in seconds."""

from dataclasses import dataclass

import numpy as np

from earkey.biometrics.gesture.parser import Signal
from earkey.errors import EarkeyError
from earkey.tools.sensor_import.headings import TIME_UNITS
from earkey.tools.sensor_import.sensors import ColumnGroup, is_from_sensor_logger
from earkey.tools.sensor_import.tables import Table

type Readings = tuple[Signal, Signal]  # (N,) seconds and (3, N) values.

# Time units differ by factors of 1,000, so at most one gives a rate in this range. Row numbers would give 1,000 Hz.
_MIN_RATE_HZ, _MAX_RATE_HZ = 2, 900


@dataclass(frozen=True)
class Channel:
    table: Table
    columns: ColumnGroup

    @property
    def is_from_sensor_logger(self) -> bool:
        return is_from_sensor_logger(self.table.headings)

    def parse_readings(self) -> Readings:
        """The rows that have all three axes, with values in the file's unit."""
        times = _parse_seconds(self.table)
        values = np.array([self.table.parse_column(index) for index in self.columns.indices])
        is_missing = np.isnan(values)
        if is_missing.all(axis=1).any() and not is_missing.all():
            raise EarkeyError("malformed_recording", f"One of the columns {self.columns.describe()} is empty.")
        is_complete = ~is_missing.any(axis=0)
        return times[is_complete], values[:, is_complete]


def _parse_seconds(table: Table) -> Signal:
    times = table.parse_column(table.time_index)
    if ":" in table.first_time_cell:
        return np.unwrap(times, period=24 * 3600)  # The recording may span midnight.
    if is_from_sensor_logger(table.headings):
        return times
    stated_unit = table.headings[table.time_index].unit
    if stated_unit in TIME_UNITS:
        return times * TIME_UNITS[stated_unit]
    intervals = np.diff(np.unique(times))
    if stated_unit is None and intervals.size:
        interval = intervals[intervals <= 10 * np.percentile(intervals, 90)].mean()  # Robust to batching and pauses.
        for factor in set(TIME_UNITS.values()):
            if _MIN_RATE_HZ <= 1 / (interval * factor) <= _MAX_RATE_HZ:
                return times * factor
    raise EarkeyError(
        "unknown_units",
        f'Cannot determine the unit of the time column in {table.file_name}. Name it "t (s)", "t (ms)" or "t (ns)".',
    )
