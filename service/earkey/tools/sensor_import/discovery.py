"""Finds the channel of each sensor in a recording's files. Data that may be a needed sensor is never dropped."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from earkey.errors import EarkeyError
from earkey.tools.sensor_import.channels import Channel
from earkey.tools.sensor_import.headings import ACCELERATION_UNITS, Heading, normalize_name
from earkey.tools.sensor_import.sensors import (
    ColumnGroup,
    Sensor,
    find_column_groups,
    get_stem,
    is_from_sensor_logger,
    is_gyroscope_like,
)
from earkey.tools.sensor_import.tables import Table, find_any_headings, find_time_index, parse_table

_GYROSCOPE_REMEDIATION = "If they are the gyroscope's axes, name them gx, gy and gz. Otherwise remove them."


@dataclass(frozen=True)
class _File:
    name: str
    table: Table | None  # None without a time column, three axes and data rows.
    headings: Sequence[Heading]
    groups: Sequence[ColumnGroup]


def find_channels(texts: Mapping[str, str]) -> dict[Sensor, Channel]:
    """`texts` is keyed by file name. The result has an acceleration, and at most one gyroscope, as GYROSCOPE."""
    files = [file for name, text in texts.items() if (file := _parse_file(name, text, len(texts) == 1))]
    channels: dict[Sensor, Channel] = {}
    for sensor in Sensor:
        key = Sensor.GYROSCOPE if sensor is Sensor.FALLBACK_GYROSCOPE else sensor
        if key not in channels and (channel := _select_channel(files, sensor)):
            channels[key] = channel
    if channels.keys() <= {Sensor.GYROSCOPE, Sensor.GRAVITY}:
        raise _build_no_accelerometer_error(files)
    if Sensor.GYROSCOPE not in channels:
        for file in files:
            _check_no_unread_gyroscope(file)
    return channels


def _parse_file(name: str, text: str, is_only_file: bool) -> _File | None:
    """None if the file has no numeric rows."""
    table = parse_table(name, text)
    headings = table.headings if table else find_any_headings(text)
    if headings is None:
        if is_gyroscope_like(get_stem(name)) and sum(map(bool, map(normalize_name, text[:10_000].splitlines()))) > 10:
            return _File(name, None, [], [])  # Not empty, but unreadable: for example, UTF-16.
        return None
    return _File(name, table, headings, find_column_groups(name, headings, is_only_file))


def _select_channel(files: Sequence[_File], sensor: Sensor) -> Channel | None:
    matches = [(file, group) for file in files for group in file.groups if group.sensor is sensor]
    channels = [Channel(file.table, group) for file, group in matches if file.table]
    if len(channels) > 1:
        raise EarkeyError(
            "several_recordings",
            f"Both {channels[0].columns.describe()} and {channels[1].columns.describe()} hold the {sensor.value}. "
            "Give one recording at a time, with each sensor once.",
        )
    if channels:
        channels[0].columns.check_axes()
        return channels[0]
    for file, group in matches:
        group.check_axes()
        if find_time_index(file.headings) is None:
            grouped = {heading for one in file.groups for heading in one.headings}
            others = ", ".join(
                repr(heading.text) for heading in file.headings if heading.text and heading not in grouped
            )
            raise EarkeyError(
                "unknown_columns",
                f"{file.name} has no recognized time column{f' among {others[:300]}' if others else ''}. "
                'Name the time column "t (s)", "t (ms)" or "t (ns)".',
            )
        raise EarkeyError("malformed_recording", f"{file.name} has no complete row with a number in its time column.")
    return None


def _build_no_accelerometer_error(files: Sequence[_File]) -> EarkeyError:
    if group := next((group for file in files for group in file.groups if group.sensor is None), None):
        return EarkeyError(
            "no_accelerometer",
            f"No accelerometer columns were recognized. If {group.describe()} are its axes, name them ax, ay and az; "
            "they must include gravity, with z positive when the phone lies face up.",
        )
    return EarkeyError(
        "no_accelerometer",
        "No accelerometer readings were found. Give a whole export of phyphox, Physics Toolbox or Sensor Logger, "
        "or a UTF-8 table with the header t,ax,ay,az or t,ax,ay,az,gx,gy,gz.",
    )


def _check_no_unread_gyroscope(file: _File) -> None:
    """Raises if `file` holds data that could be the gyroscope of a recording in which none was identified."""
    for group in file.groups:
        if group.sensor is None and group.unit not in ACCELERATION_UNITS:
            raise EarkeyError(
                "unknown_columns", f"The columns {group.describe()} are not recognized. {_GYROSCOPE_REMEDIATION}"
            )
    texts = [one.text for one in file.headings if is_gyroscope_like(normalize_name(one.text), one.unit)]
    if texts and not is_from_sensor_logger(file.headings):
        raise EarkeyError(
            "unknown_columns",
            f"The columns {', '.join(map(repr, texts[:6]))} in {file.name} name no axes. {_GYROSCOPE_REMEDIATION}",
        )
    if is_gyroscope_like(get_stem(file.name)) and not file.groups:
        raise EarkeyError(
            "malformed_recording",
            f"{file.name} has no header row with a time column and x, y and z. "
            "Save it as UTF-8 with the header t,gx,gy,gz.",
        )
