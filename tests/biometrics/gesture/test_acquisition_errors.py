import contextlib
import tracemalloc

import numpy as np
import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earkey.biometrics.gesture.acquisition import read_gesture
from earkey.biometrics.replay import find_duplicate_gestures
from earkey.errors import UnusableSample
from tests.biometrics.gesture.documents import add_idle_time, encode_document, make_streams

ACCELEROMETER, GYROSCOPE = make_streams()
VALID_DOCUMENT = encode_document(ACCELEROMETER, GYROSCOPE)
NOISE = np.random.default_rng(0).normal(0, 1, ACCELEROMETER.shape) * [0, 1, 1, 1]
TIMES = ACCELEROMETER * [1, 0, 0, 0]


def scale_rows(rows, time=1.0, values=1.0):
    return rows * [time, values, values, values]


def cap_rows(rows, limit):
    return np.column_stack([rows[:, 0], rows[:, 1:].clip(-limit, limit)])


def replace_first_value(text):
    return VALID_DOCUMENT.replace(b"[[0.0,", b"[[" + text + b",", 1)


def encode_windows(**fields):
    return orjson.dumps(
        {"source": "si", "windows": [np.hstack([ACCELEROMETER[:, 1:], GYROSCOPE[:, 1:]]).tolist()], **fields}
    )


LINEAR = TIMES + np.sin(ACCELEROMETER[:, :1] * [0, 7, 9, 11]) * 4
SATURATED = GYROSCOPE.copy()
SATURATED[20:-20, 1] = 34.9 / 4
ERROR_CASES = {
    "nothing": (b" ", "empty_sample", "empty"),
    "no readings": (encode_document([]), "empty_sample", "motion access"),
    "only nulls": (encode_document(ACCELEROMETER * np.nan), "empty_sample", "motion access"),
    "truncated": (VALID_DOCUMENT[:-9], "malformed_gesture", "truncated"),
    "a photo": (b"\xff\xd8\xff\xe0", "malformed_gesture", "UTF-8 JSON"),
    "a list": (b"[]", "malformed_gesture", "object"),
    "deep nesting": (b'{"a":' + b"[" * 20_000 + b"]" * 20_000 + b"}", "malformed_gesture", "nested"),
    "a nested value": (replace_first_value(b"[0]"), "malformed_gesture", "list of numbers"),
    "a quoted number": (replace_first_value(b'"0"'), "malformed_gesture", "without quotes"),
    "no times": (encode_document(ACCELEROMETER[:, 1:]), "malformed_gesture", "[t, x, y, z]"),
    "both forms": (encode_windows(rate_hz=50, accelerometer=[]), "malformed_gesture", "either"),
    "no rate": (encode_windows(), "malformed_gesture", "rate_hz"),
    "a zero rate": (encode_windows(rate_hz=0), "malformed_gesture", "rate_hz"),
    "NaN": (replace_first_value(b"NaN"), "non_finite_value", "NaN"),
    "infinity": (replace_first_value(b"-Infinity"), "non_finite_value", "Infinity"),
    "a huge number": (replace_first_value(b"1e300"), "non_finite_value", "large"),
    "an unknown source": (encode_document(ACCELEROMETER, GYROSCOPE, "nokia"), "unknown_source", "web-ios"),
    "too many bytes": (VALID_DOCUMENT + b" " * (4 << 20), "gesture_too_large", "4 MB"),
    "ms as s": (encode_document(scale_rows(ACCELEROMETER, time=1e3)), "wrong_time_unit", "look like milliseconds"),
    "ns as ms": (
        encode_document(scale_rows(ACCELEROMETER, time=1e9), source="web"),
        "wrong_time_unit",
        "look like nanoseconds",
    ),
    "s as ns": (encode_document(ACCELEROMETER, source="android"), "wrong_time_unit", "look like seconds"),
    "one time": (encode_document(scale_rows(ACCELEROMETER, time=0)), "wrong_time_unit", "same time"),
    "g as m/s²": (encode_document(scale_rows(ACCELEROMETER, values=1 / 9.81)), "wrong_units", "too weak"),
    "m/s² as g": (encode_document(ACCELEROMETER, source="ios"), "wrong_units", "too strong"),
    "deg/s as rad/s": (encode_document(ACCELEROMETER, scale_rows(GYROSCOPE, values=57.3)), "wrong_units", "faster"),
    "rad/s as deg/s": (
        encode_document(scale_rows(ACCELEROMETER, time=1e3), scale_rows(GYROSCOPE, time=1e3), "web"),
        "wrong_units",
        "too little",
    ),
    "linear acceleration": (encode_document(LINEAR), "missing_gravity", "linear"),
    "vigorous linear acceleration": (
        encode_document(scale_rows(LINEAR + NOISE, values=2)),
        "missing_gravity",
        "linear",
    ),
    "zeros": (encode_document(TIMES, TIMES), "sensor_not_started", "has not started"),
    "5 Hz": (encode_document(ACCELEROMETER[::10]), "rate_too_low", "Flutter"),
    "1 Hz": (encode_document(ACCELEROMETER[::50]), "rate_too_low", "gave 1 "),
    "a 5 Hz gyroscope": (encode_document(ACCELEROMETER, GYROSCOPE[::10]), "rate_too_low", "gyroscope"),
    "5 Hz windows": (encode_windows(rate_hz=5), "rate_too_low", "15"),
    "one reading": (encode_document(ACCELEROMETER[:1]), "gesture_too_short", "0.5 s"),
    "0.3 s": (encode_document(ACCELEROMETER[30:45]), "gesture_too_short", "0.5 s"),
    "32 s": (encode_document(*add_idle_time(ACCELEROMETER, GYROSCOPE, 15, 15)), "gesture_too_long", "30 s"),
    "a pause": (encode_document(np.delete(ACCELEROMETER, range(40, 60), axis=0)), "gesture_gaps", "0.42 s"),
    "a gyroscope's pause": (
        encode_document(ACCELEROMETER, np.delete(GYROSCOPE, range(40, 60), axis=0)),
        "gesture_gaps",
        "gyroscope",
    ),
    "two clocks": (
        encode_document(ACCELEROMETER, GYROSCOPE + np.array([1000, 0, 0, 0])),
        "streams_misaligned",
        "same clock",
    ),
    "half a gyroscope": (encode_document(ACCELEROMETER, GYROSCOPE[:40]), "streams_misaligned", "together"),
    "on a table": (encode_document(TIMES + np.array([0, 0, 0, 9.81])), "no_movement", "lift"),
    "in a steady hand": (
        encode_document(TIMES + [0, 0, 6, 7.7] + 0.1 * NOISE, TIMES + 0.03 * NOISE),
        "no_movement",
        "lift",
    ),
    "capped acceleration": (encode_document(cap_rows(ACCELEROMETER, 7.5)), "gesture_clipped", "accelerometer"),
    "a saturated gyroscope": (encode_document(ACCELEROMETER, SATURATED), "gesture_clipped", "gyroscope"),
}


@pytest.mark.parametrize("case", ERROR_CASES)
def test_unusable_gesture_raises_specific_code_and_hint(case):
    document, code, hint = ERROR_CASES[case]
    with pytest.raises(UnusableSample) as error:
        read_gesture(document)
    assert error.value.code == code
    assert hint in error.value.detail


@pytest.mark.parametrize("item", [b"[],", b"{},", b'"ab",', b"1.5,"])
def test_document_with_too_many_values_is_rejected_before_parsing(item):
    document = b"[" + item * 800_000 + b"0]"
    tracemalloc.start()
    with pytest.raises(UnusableSample) as error:
        read_gesture(document)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert error.value.code == "gesture_too_large"
    assert peak < 1e6


def test_the_longest_and_fastest_recording_is_accepted():
    padded = add_idle_time(ACCELEROMETER, GYROSCOPE, 13, 17 - len(ACCELEROMETER) / 50, noise=0.02)
    times = np.arange(15_000) / 500
    fast = [np.column_stack([np.interp(times, rows[:, 0], column) for column in rows.T]) for rows in padded]
    assert len(read_gesture(encode_document(*fast)).accelerometer) < len(ACCELEROMETER)


NUMBERS = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-(2**63), 2**63) | st.none() | st.booleans()
VALUES = st.recursive(NUMBERS | st.text(max_size=4), lambda inner: st.lists(inner, max_size=6), max_leaves=30)


def assert_valid_or_unusable(document):
    with contextlib.suppress(UnusableSample):
        gesture = read_gesture(orjson.dumps(document))
        assert len(gesture.accelerometer) >= 20
        assert np.isfinite(gesture.accelerometer).all()
        assert gesture.gyroscope is None or np.isfinite(gesture.gyroscope).all()
        assert find_duplicate_gestures([gesture]) == []


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.dictionaries(st.sampled_from(["source", "accelerometer", "gyroscope", "windows", "rate_hz"]), VALUES))
def test_any_fields_give_a_gesture_or_unusable_sample(fields):
    assert_valid_or_unusable({"source": "si"} | fields)
    assert_valid_or_unusable(orjson.loads(VALID_DOCUMENT) | fields)


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.integers(1, len(ACCELEROMETER)),
    st.lists(
        st.tuples(st.sampled_from(["accelerometer", "gyroscope"]), st.integers(0, 200), st.integers(0, 3), NUMBERS),
        max_size=4,
    ),
)
def test_any_readings_give_a_gesture_or_unusable_sample(count, edits):
    document = {
        "source": "si",
        "accelerometer": ACCELEROMETER[:count].tolist(),
        "gyroscope": GYROSCOPE[:count].tolist(),
    }
    for sensor, row, column, value in edits:
        document[sensor][row % count][column] = value
    assert_valid_or_unusable(document)
