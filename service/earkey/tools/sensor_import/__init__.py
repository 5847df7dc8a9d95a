"""Converts sensor app exports and plain tables to gesture documents, for the command line and for evaluation."""

from pathlib import Path

from earkey.errors import EarkeyError
from earkey.tools.sensor_import.files import read_source


def read_recording(path: Path) -> bytes:
    """A gesture document: gesture JSON unchanged, or an export or table converted to source `si`.

    Raises `EarkeyError`. It does not check that the gesture is usable; `read_gesture` does.
    """
    try:
        source = read_source(path)
        if isinstance(source, bytes):
            return source
        from earkey.tools.sensor_import.conversion import convert_tables  # Gesture JSON does not need NumPy.

        return convert_tables(source)
    except EarkeyError as error:
        raise EarkeyError(error.code, f"{path}: {error.detail}") from None
