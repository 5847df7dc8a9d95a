import numpy as np
import pytest

from earkey.biometrics.gesture.acquisition import read_gesture
from earkey.errors import EarkeyError
from earkey.tools.evaluation.datasets import find_gestures


def write_hmog_dataset(root, sessions, duration_seconds=40):
    """Returns the first subject's segments."""
    times_ms = np.repeat(np.arange(0, duration_seconds * 1000, 20), 2)  # Batched readings share one system time.
    wave = np.sin(times_ms / 150)
    for subject in ("100669", "151985"):
        for session in sessions:
            directory = root / subject / f"{subject}_session_{session}"
            directory.mkdir(parents=True)
            for sensor, axes in (("Accelerometer", (2 * wave, wave, 9.81 + wave)), ("Gyroscope", (wave, -wave, wave))):
                rows = np.c_[1396226205572 + times_ms, times_ms * 10**6, 100669011000001 + 0 * wave, *axes, 0 * wave]
                np.savetxt(directory / f"{sensor}.csv", rows, "%d,%d,%d,%.4f,%.4f,%.4f,%d")
    return find_gestures(root)[root.name]["100669"]


def test_sessions_are_split_into_usable_segments(tmp_path):
    segments = write_hmog_dataset(tmp_path, [10, 2])
    assert [segment.session for segment in segments] == ["2"] * 8 + ["10"] * 8
    gesture = read_gesture(segments[-1].read_upload())
    assert len(gesture.accelerometer) == pytest.approx(200, abs=10)
    assert gesture.accelerometer.mean(axis=0) == pytest.approx([0, 0, 9.81], abs=0.2)
    assert gesture.gyroscope[:, 0] == pytest.approx(-gesture.gyroscope[:, 1])


def test_short_or_reformatted_session_error_names_the_file(tmp_path):
    segments = write_hmog_dataset(tmp_path, [1, 2], duration_seconds=10)
    (tmp_path / "100669/100669_session_2/Gyroscope.csv").write_text("1396226205572;1;1;0,5;0,5;0,5;0\n")
    with pytest.raises(EarkeyError, match="session_1 has under 32 s"):
        segments[0].read_upload()
    with pytest.raises(EarkeyError, match=r"Line 1 of .*Gyroscope\.csv is not 7"):
        segments[-1].read_upload()
