import contextlib
import re

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from earkey.errors import EarkeyError
from earkey.tools.sensor_import import read_recording
from tests.tools.sensor_import.exports import (
    ACCELERATION,
    ANGULAR_VELOCITY,
    PLAIN_TABLE,
    TIMES,
    G,
    assert_converts_to_gesture,
    make_table,
    write_files,
)

PROPERTY_SETTINGS = settings(derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))


@PROPERTY_SETTINGS
@given(
    order=st.permutations(range(7)),
    separator=st.sampled_from([",", ";", "\t", ", ", "|"]),
    mark=st.sampled_from(".,"),
    case=st.sampled_from([str.lower, str.upper]),
    preamble=st.sampled_from(["", "\ufeff", "\n\n", "sep=;\n", "Lift 3, time of day; x y z\n,,,\n"]),
    line_ending=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    trailing=st.booleans(),
)
def test_result_is_independent_of_csv_dialect(tmp_path, order, separator, mark, case, preamble, line_ending, trailing):
    quote = '"' if mark in separator else ""
    rows = ([row.split(",")[index] for index in order] for row in case(PLAIN_TABLE).splitlines())
    lines = (separator.join(quote + cell.replace(".", mark) + quote for cell in row) for row in rows)
    text = preamble + "".join(line + separator * trailing + line_ending for line in lines)
    assert_converts_to_gesture(write_files(tmp_path, {"gesture.csv": text}))


DEGREES = np.degrees(ANGULAR_VELOCITY)
TABLES = {
    "milliseconds, g and degrees, unstated": make_table(
        "t,ax,ay,az,gx,gy,gz", TIMES * 1e3 + 7, ACCELERATION / G, DEGREES
    ),
    "nanoseconds since 1970": make_table(
        "timestamp,AccX,AccY,AccZ,GyroX,GyroY,GyroZ", TIMES * 1e9 + 1.8e18, ACCELERATION, ANGULAR_VELOCITY
    ),
    "units in brackets": make_table(
        "t [µs],ax [mg],ay [mg],az [mg],gx [°/s],gy [°/s],gz [°/s]", TIMES * 1e6, ACCELERATION / G * 1e3, DEGREES
    ),
    "units as suffixes": make_table(
        "time_ms,acc_x_g,acc_y_g,acc_z_g,gyro_x_dps,gyro_y_dps,gyro_z_dps", TIMES * 1e3, ACCELERATION / G, DEGREES
    ),
    "full-width digits and brackets": PLAIN_TABLE.replace("gx", "gx(rad/s)").translate(
        {code: code + 0xFEE0 for code in b"0123456789.()"}
    ),
    "spaces": PLAIN_TABLE.replace(",", "  "),
    "a typographic minus": PLAIN_TABLE.replace("-", "\N{MINUS SIGN}"),
    "a footer and a repeated header": PLAIN_TABLE + "t,ax,ay,az,gx,gy,gz\nTotal,1,2,3,4,5,6\n",
    "a truncated last row": PLAIN_TABLE + "9.0,1.5",
}


@pytest.mark.parametrize("case", TABLES)
def test_units_are_parsed_from_headings_or_inferred_from_values(tmp_path, case):
    assert_converts_to_gesture(write_files(tmp_path, {"gesture.txt": TABLES[case]}))


def test_milliseconds_with_thousands_separators_are_not_fractions(tmp_path):
    rows = (f"{t * 1000:,.0f};{x};{y};{z}" for t, (x, y, z) in zip(TIMES, ACCELERATION, strict=True))
    assert_converts_to_gesture(
        write_files(tmp_path, {"gesture.csv": "\n".join(["t;ax;ay;az", *rows])}), gyroscope=False
    )


def test_empty_gyroscope_columns_are_an_absent_gyroscope(tmp_path):
    text = make_table("t,ax,ay,az,gx,gy,gz", TIMES, ACCELERATION, ANGULAR_VELOCITY * np.nan).replace("nan", "")
    assert_converts_to_gesture(write_files(tmp_path, {"gesture.csv": text}), gyroscope=False)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("0.09,1,oops,3,4,5,6", "column 3 is not a number"),
        ("0.09,1,inf,3,4,5,6", "column 3 is not a number"),
        ('0.09,1,2,3,"1,234",5,6', "column 5 is not a number"),
        ("0,09,1,5,2,5,3,5,4,5,5,5,6,5", "there are more cells"),
        ("0.09,1,2", "there are fewer cells"),
    ],
)
def test_malformed_row_error_names_line(tmp_path, row, cause):
    lines = PLAIN_TABLE.splitlines()
    with pytest.raises(EarkeyError, match=re.escape(f"line 7 of gesture.csv, {cause}")):
        read_recording(write_files(tmp_path, {"gesture.csv": "\n".join([*lines[:6], row, *lines[6:]])}))


@pytest.mark.parametrize("header", ["t,ax,ay,az,gx,gy,other", "t,ax,ay,az,ax,ay,az"])
def test_missing_or_repeated_axis_is_rejected(tmp_path, header):
    with pytest.raises(EarkeyError, match="once each"):
        read_recording(
            write_files(tmp_path, {"gesture.csv": make_table(header, TIMES, ACCELERATION, ANGULAR_VELOCITY)})
        )


@pytest.mark.filterwarnings("error")
@settings(PROPERTY_SETTINGS, max_examples=200)
@given(
    st.sampled_from(["t,ax,ay,az,gx,gy,gz", "time,gFx,gFy,gFz,wx,wy,wz"]),
    st.integers(0, 400),
    st.integers(0, 400),
    st.text('0123456789.,;:-e"\n\0 x', max_size=12),
)
def test_corrupted_table_gives_document_or_earkey_error(tmp_path, header, start, length, replacement):
    text = make_table(header, TIMES, ACCELERATION / G, ANGULAR_VELOCITY)[:600]
    with contextlib.suppress(EarkeyError):
        document = read_recording(
            write_files(tmp_path, {"gesture.csv": text[:start] + replacement + text[start + length :]})
        )
        assert b"null" not in document
