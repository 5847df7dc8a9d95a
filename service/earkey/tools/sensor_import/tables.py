"""Parses delimited text into numeric columns, with any separator, decimal mark and surrounding rows."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from earkey.biometrics.gesture.parser import Signal
from earkey.errors import EarkeyError
from earkey.tools.sensor_import.headings import TIME_NAMES, Heading, normalize_name, parse_heading

MAX_ROWS = 120_000  # Physics Toolbox writes a row for each reading of any sensor.
MAX_CELLS = 1_500_000  # About 100 MB as strings.
_MAX_PREAMBLE_LINES = 100
_MAX_LINE_LENGTH = 10_000
_MAX_HEADING_LENGTH = 100
_SEPARATORS = ",;\t| "
_MISSING_VALUES = {"", "nan", "null", "none", "na", "n/a", "#n/a", "-"}
_UNICODE_MINUS = "\N{MINUS SIGN}"  # Java writes it in several locales.
_NUMBER_PREFIX = re.compile(rf"[-+{_UNICODE_MINUS}.,]?\d")
_NUMBER = re.compile(rf"[-+{_UNICODE_MINUS}]?[\d.,]+([eE][-+]?\d+)?")
_TIME_OF_DAY = re.compile(r"(?:(\d\d?):)?(\d\d?):(\d\d)(?:[.,:](\d+))?")


@dataclass(frozen=True)
class Table:
    file_name: str
    headings: list[Heading]
    time_index: int
    rows: dict[int, list[str]]  # By line number.
    decimal_mark: str

    @property
    def first_time_cell(self) -> str:
        return next(iter(self.rows.values()))[self.time_index]

    def parse_column(self, column_index: int) -> Signal:
        """NaN for an empty cell."""
        return np.array([self._parse_cell(line_number, column_index) for line_number in self.rows])

    def _parse_cell(self, line_number: int, column_index: int) -> float:
        cell, mark = self.rows[line_number][column_index], self.decimal_mark
        if cell.lower() in _MISSING_VALUES:
            return math.nan
        if column_index != self.time_index:
            number = _parse_decimal(cell, mark)
        elif ":" in cell:
            number = _parse_time_of_day(cell)
        else:
            number = _parse_decimal(_remove_thousands_separators(cell, mark), mark)
        if number is None:
            cause = f"column {column_index + 1} is not a number like 1{mark}5: {cell[:30]!r}."
            raise _build_row_error(self.file_name, line_number, cause)
        return number


@dataclass(frozen=True)
class _Header:
    separator: str
    headings: list[Heading]
    time_index: int

    def split_data_row(self, line: str) -> list[str] | None:
        """None for a line without a time: a blank line, note, repeated header or total."""
        cells = _split_line(line, self.separator)
        return cells if len(cells) > self.time_index and _NUMBER_PREFIX.match(cells[self.time_index]) else None


def parse_table(file_name: str, text: str) -> Table | None:
    """None unless `text` has a header row with a time column and three axes, and data rows below it."""
    lines = enumerate(io.StringIO(text, newline=None), 1)
    header = None
    for line_number, line in islice(lines, _MAX_PREAMBLE_LINES):
        if header and header.split_data_row(line):
            if not (rows := _read_rows(file_name, header, chain([(line_number, line)], lines))):
                return None
            return Table(file_name, header.headings, header.time_index, rows, _detect_decimal_mark(rows, header))
        header = _parse_header(line) or header  # The last match counts: a title can also name a time and axes.
    return None


def find_any_headings(text: str) -> list[Heading] | None:
    """The headings above the first numeric row, for diagnosing a file that `parse_table` does not accept.

    Empty if no row with text precedes that row. None if there is no numeric row.
    """
    preamble: list[str] = []
    for line in islice(io.StringIO(text, newline=None), _MAX_PREAMBLE_LINES):
        for separator in ";\t|, ":  # The comma comes late, because it can be a decimal mark.
            cells = list(filter(None, _split_line(line, separator)))
            if sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) >= max(2, len(cells) / 2):
                # A row of units or a note can lie between the header and the data.
                candidates = [_parse_headings(row, separator) for row in reversed(preamble[-3:])]
                return max(candidates, key=lambda row: sum(bool(one.axis or one.unit) for one in row), default=[])
        if normalize_name(line):
            preamble.append(line)
    return None


def find_time_index(headings: Sequence[Heading]) -> int | None:
    names = [heading.name if heading.axis is None else None for heading in headings]
    return next((names.index(name) for name in TIME_NAMES if name in names), None)


def parse_metadata(text: str) -> dict[str, str]:
    """Sensor Logger's Metadata.csv: a row of names above a row of values. Both are normalized."""
    lines = [line for line in islice(io.StringIO(text, newline=None), _MAX_PREAMBLE_LINES) if normalize_name(line)]
    for index, line in enumerate(lines[:-1]):
        names, values = (_split_line(row, max(",;\t", key=line.count)) for row in lines[index : index + 2])
        if "platform" in map(normalize_name, names):
            return dict(zip(map(normalize_name, names), map(normalize_name, values), strict=False))
    return {}


def _split_line(line: str, separator: str) -> list[str]:
    row = next(csv.reader([line[:_MAX_LINE_LENGTH]], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in row]


def _parse_headings(line: str, separator: str) -> list[Heading]:
    return [parse_heading(cell[:_MAX_HEADING_LENGTH]) for cell in _split_line(line, separator)]


def _parse_header(line: str) -> _Header | None:
    for separator in _SEPARATORS:
        headings = _parse_headings(line, separator)
        time_index = find_time_index(headings)
        if time_index is not None and {"x", "y", "z"} <= {heading.axis for heading in headings}:
            return _Header(separator, headings, time_index)
    return None


def _read_rows(file_name: str, header: _Header, lines: Iterable[tuple[int, str]]) -> dict[int, list[str]]:
    width = max(index for index, heading in enumerate(header.headings) if heading.text) + 1
    rows: dict[int, list[str]] = {}
    short_line_number = None
    for line_number, line in lines:
        if len(line) > _MAX_LINE_LENGTH or line_number > MAX_ROWS or len(rows) * width > MAX_CELLS:
            raise EarkeyError(
                "recording_too_large",
                f"{file_name} exceeds {MAX_ROWS:,} rows, {MAX_CELLS:,} cells or {_MAX_LINE_LENGTH:,} characters in a "
                "line. Record 30 s at most.",
            )
        if (cells := header.split_data_row(line)) is None:
            continue
        if short_line_number:
            raise _build_row_error(file_name, short_line_number, "there are fewer cells than headings.")
        if any(cells[len(header.headings) :]):
            cause = "there are more cells than headings. With decimal commas, separate cells by ';'."
            raise _build_row_error(file_name, line_number, cause)
        if len(cells) < width:
            short_line_number = line_number  # Allowed as the last row, which an app can leave incomplete.
        else:
            rows[line_number] = cells[:width]
    return rows


def _detect_decimal_mark(rows: dict[int, list[str]], header: _Header) -> str:
    """Sensor values are far below 1,000, so a mark in an axis column is not a thousands separator."""
    axis_indices = [index for index, heading in enumerate(header.headings) if heading.axis]
    counts = Counter("".join(row[index] for row in islice(rows.values(), 500) for index in axis_indices))
    return "," if counts[","] > counts["."] else "."


def _remove_thousands_separators(cell: str, decimal_mark: str) -> str:
    """Only the time column has values that are large enough to contain them."""
    separator = r"[,'\s]" if decimal_mark == "." else r"[.'\s]"
    is_grouped = re.match(rf"[-+]?[1-9]\d{{0,2}}({separator}\d{{3}})+($|[{decimal_mark}])", cell)
    return re.sub(separator, "", cell) if is_grouped else cell


def _parse_decimal(cell: str, decimal_mark: str) -> float | None:
    """Accepts either mark, except in an ambiguous value such as 1,234 in a file with decimal points."""
    if decimal_mark not in cell and re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", cell):
        return None
    try:
        number = float(cell.replace(",", ".").replace(_UNICODE_MINUS, "-"))
    except ValueError:
        return None
    return number if abs(number) < 1e20 else None


def _parse_time_of_day(cell: str) -> float | None:
    """Seconds since midnight, from 17:23:55.464 or 17:23:55:464, with or without a date."""
    if (match := _TIME_OF_DAY.search(cell)) is None:
        return None
    hours, minutes, seconds, fraction = match.groups("0")
    return int(hours) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction}")


def _build_row_error(file_name: str, line_number: int, cause: str) -> EarkeyError:
    return EarkeyError("malformed_recording", f"On line {line_number} of {file_name}, {cause}")
