"""The HMOG layout: `<subject>/<subject>_session_<n>/Accelerometer.csv` and `Gyroscope.csv`.

The files have no header. Their columns are system time (ms), event time, activity, x, y, z and screen orientation,
in Android's units. This reader follows descriptions of the format and is untested on the real files.
"""

import math
import re
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import orjson
from numpy.typing import NDArray

from earkey.errors import EarkeyError
from earkey.tools.evaluation.datasets.sample import Sample

# A session is minutes of phone use with no labeled gestures, so evenly spaced segments serve as gestures.
# These limits keep 100 subjects to about 200,000 trials.
MAX_SESSIONS = 3
SEGMENTS_PER_SESSION = 8
SEGMENT_SECONDS = 4.0


def list_segments(subject_directory: Path) -> list[Sample]:
    """Segments of the subject's first sessions. Empty if the directory is not in the HMOG layout."""
    sessions = sorted(
        (int(match[1]), path.parent)
        for path in subject_directory.glob("*/Accelerometer.csv")  # A few sessions were published without one.
        if (match := re.fullmatch(r"\d+_session_(\d+)", path.parent.name))
    )
    return [
        Sample(f"{directory.name}#{index}", partial(_read_segment, directory, index), str(session_number))
        for session_number, directory in sessions[:MAX_SESSIONS]
        for index in range(SEGMENTS_PER_SESSION)
    ]


def _read_segment(session_directory: Path, index: int) -> bytes:
    streams = {name.lower(): _read_stream(session_directory / f"{name}.csv") for name in ("Accelerometer", "Gyroscope")}
    first_ms, last_ms = max(rows[0, 0] for rows in streams.values()), min(rows[-1, 0] for rows in streams.values())
    required_seconds = SEGMENT_SECONDS * SEGMENTS_PER_SESSION
    total_gap_ms = last_ms - first_ms - 1000 * required_seconds
    if total_gap_ms < 0:  # Overlapping segments would leak enrolled readings into probes.
        raise _build_format_error(f"{session_directory} has under {required_seconds:g} s of both sensors together.")
    start_ms = first_ms + index * 1000 * SEGMENT_SECONDS + total_gap_ms * (index + 1) / (SEGMENTS_PER_SESSION + 1)
    document: dict[str, object] = {"source": "si"}
    for sensor, rows in streams.items():
        seconds = (rows[:, 0] - start_ms) / 1000
        document[sensor] = np.c_[seconds, rows[:, 1:]][(seconds >= 0) & (seconds < SEGMENT_SECONDS)].tolist()
    return orjson.dumps(document)


@lru_cache(maxsize=2)  # Both sensors of the session whose segments are being read.
def _read_stream(path: Path) -> NDArray[np.float64]:
    """(N, 4): time in ms, x, y, z, sorted by time, with one row for each timestamp."""
    rows = []
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for line_number, line in enumerate(lines, 1):
            if not (cells := line.replace('"', "").rstrip(", \t\n")):
                continue
            try:
                time_ms, _, _, x, y, z, _ = map(float, cells.split(","))
                if not math.isfinite(time_ms + x + y + z):
                    raise ValueError
            except ValueError:
                raise _build_format_error(f"Line {line_number} of {path} is not 7 comma-separated numbers.") from None
            rows.append((time_ms, x, y, z))
    if not rows:
        raise _build_format_error(f"{path} is empty.")
    table = np.array(rows)
    return table[np.unique(table[:, 0], return_index=True)[1]]


def _build_format_error(cause: str) -> EarkeyError:
    return EarkeyError("bad_data_set", f"{cause} Use the files as HMOG published them.")
