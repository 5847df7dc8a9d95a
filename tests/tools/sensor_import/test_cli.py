import json

from typer.testing import CliRunner

from earkey.cli import app
from tests.tools.sensor_import.exports import (
    ACCELERATION,
    PLAIN_TABLE,
    TIMES,
    assert_converts_to_gesture,
    make_table,
    write_files,
)


def run_convert(*arguments):
    return CliRunner().invoke(app, ["convert", *map(str, arguments)])


def test_document_is_written_to_standard_output(tmp_path):
    result = run_convert(write_files(tmp_path, {"gesture.csv": PLAIN_TABLE}))
    assert (result.exit_code, result.stderr) == (0, "")
    assert_converts_to_gesture(write_files(tmp_path, {"gesture.json": result.stdout}))


def test_existing_output_is_replaced_only_with_force(tmp_path):
    recording, output = (
        write_files(tmp_path, {"gesture.csv": PLAIN_TABLE}),
        write_files(tmp_path, {"gesture.json": "existing"}),
    )
    assert "--force" in str(run_convert(recording, "-o", output).exception)
    assert output.read_text() == "existing"
    assert run_convert(recording, "-o", output, "--force").exit_code == 0
    assert_converts_to_gesture(output)


def test_unusable_gesture_is_converted_with_warning(tmp_path):
    result = run_convert(write_files(tmp_path, {"gesture.csv": "\n".join(PLAIN_TABLE.splitlines()[:9])}))
    assert result.exit_code == 0
    assert "gesture_too_short" in result.stderr


def test_missing_gyroscope_is_reported_on_standard_error_and_in_json(tmp_path):
    recording = write_files(tmp_path, {"gesture.csv": make_table("t,ax,ay,az", TIMES, ACCELERATION)})
    result = run_convert(recording, "-o", tmp_path / "gesture.json", "--json")
    summary = json.loads(result.stdout)
    assert summary["output"] == str(tmp_path / "gesture.json")
    assert [warning["code"] for warning in summary["warnings"]] == ["no_gyroscope"]
    assert "no gyroscope readings" in result.stderr
