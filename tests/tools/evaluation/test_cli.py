import csv
import json
import sys

import pytest
from pyeer.eer_stats import calculate_roc, get_eer_values
from typer.testing import CliRunner

from earkey.cli.evaluate import app
from earkey.errors import EarkeyError

NO_EAR_CHECK = "--policy", '{"check_ear": false}'


def run_command(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def get_dataset_options(root):
    return "--ears", root / "ears", "--gestures", root / "gestures", *NO_EAR_CHECK


def test_json_output_keeps_released_keys_and_matches_score_file(dataset, tmp_path):
    result = run_command(*get_dataset_options(dataset), "--json", "--scores", tmp_path / "scores.csv")
    metrics = json.loads(result.stdout)
    assert "Matching" in result.stderr
    assert (metrics["rates"]["fused"]["genuine_trials"], metrics["rates"]["fused"]["stranger_trials"]) == (8, 24)
    assert metrics["rates"]["fused"]["false_rejects_at"] == {"0.01": None, "0.001": None, "0.0001": None}
    assert {name: rates["fused"]["genuine_trials"] for name, rates in metrics["subsets"].items()} == {
        "strangers_inside_cohort": 8,
        "strangers_outside_cohort": 16,
        **dict.fromkeys(["same_sitting", "later_sitting", "clear_ear", "occluded_ear"], 4),
    }
    assert list(metrics["failures"]) == ["enrolment", "ear", "gesture"]
    assert metrics["tenants"][0]["people"] == 4
    assert metrics["policy"]["allow_single_trait"] is False
    rows = list(csv.DictReader((tmp_path / "scores.csv").read_text().splitlines()))
    assert {"claimed", "prober", "prober_in_cohort", "later_sitting"} < rows[0].keys()
    for modality in ("ear", "gesture", "fused"):
        genuine, impostor = ([float(row[modality]) for row in rows if row["genuine"] == flag] for flag in "10")
        _, low, high, _ = get_eer_values(*calculate_roc(genuine, impostor)[1:])
        assert min(low, high) - 1e-9 <= metrics["eer"][modality] <= max(low, high) + 1e-9


def test_cache_does_not_change_output_and_can_be_disabled(dataset, cache_home):
    arguments = *get_dataset_options(dataset), "--json", "--no-hold-out", "--engine", "paper"
    uncached_output = run_command(*arguments, "--no-cache").stdout
    assert not cache_home.exists()
    assert run_command(*arguments).stdout == run_command(*arguments).stdout == uncached_output
    assert any((cache_home / "earkey/features").iterdir())


@pytest.mark.parametrize(("option", "modality"), [("ears", "ear"), ("gestures", "gesture")])
def test_single_modality_run_omits_other_modality(dataset, option, modality):
    metrics = json.loads(run_command(f"--{option}", dataset / option, *NO_EAR_CHECK, "--no-hold-out", "--json").stdout)
    assert [name for name, eer in metrics["eer"].items() if eer is not None] == list(metrics["rates"]) == [modality]
    assert metrics["rates"][modality]["stranger_trials"] == 24
    assert metrics["virtual_pairs"] is None


def test_one_command_reports_every_scenario_that_the_data_allows(dataset):
    majority = "--majority-ears", dataset / "ears", "--majority-gestures", dataset / "gestures"
    result = run_command(*get_dataset_options(dataset), *majority, "--no-hold-out", "--scenario", "all", "--json")
    scenarios = json.loads(result.stdout)["scenarios"]
    assert {name: (rates["genuine_trials"], rates["impostor_trials"]) for name, rates in scenarios.items()} == {
        "first-user": (8, 24),
        "small-tenant-3": (6, 6),
        "mixed-device-3": (6, 6),
        "mixed-device-outside-cohort": (8, 24),
        "later-session-single": (8, 0),
    }
    assert all(rates["stolen_ear"] and rates["false_rejects"] for rates in scenarios.values())
    assert "Skipping scenario small-tenant-8: it requires 8 subjects" in result.stderr


def test_virtual_pairs_are_declared_unless_directory_names_match(dataset_copy, tmp_path):
    arguments = *get_dataset_options(dataset_copy), "--no-hold-out"
    assert "Pairs are virtual" in " ".join(run_command(*arguments, "--report", tmp_path / "report.html").stdout.split())
    assert "Pairs are virtual" in (tmp_path / "report.html").read_text()
    for index in range(4):
        (dataset_copy / f"gestures/g{index}").rename(dataset_copy / f"gestures/e{index}")
    assert json.loads(run_command(*arguments, "--json").stdout)["virtual_pairs"] is False


def test_directory_names_are_escaped_in_terminal_report_and_score_file(dataset_copy, tmp_path):
    gestures = (dataset_copy / "gestures").rename(dataset_copy / "=[b]<script>")
    outputs = "--report", tmp_path / "report.html", "--scores", tmp_path / "scores.csv"
    result = run_command(
        "--ears", dataset_copy / "ears", "--gestures", gestures, *NO_EAR_CHECK, "--no-hold-out", *outputs
    )
    assert "=[b]<script>" in result.stdout
    assert (tmp_path / "scores.csv").read_text().splitlines()[1].startswith("'=[b]")
    report = (tmp_path / "report.html").read_text()
    assert "&lt;script&gt;" in report
    assert "<script" not in report
    assert report.count("<svg") == 7
    assert "e0+g0" not in report


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--policy", '{"threshold": 2, "target_fmr": 0.01}'], "not both"),
        (["--policy", '{"alfa": 0.3}'], "alfa"),
        (["--policy", "alpha=0.3"], "--policy.*JSON"),
        (["--enroll-gestures", 2], "3 to 10 gestures"),
        (["--kind", "absent"], "Cannot list"),
        (["--scenario", "absent"], "absent.*first-user"),
        (["--scenario", "mixed-device"], "--majority-ears"),
    ],
)
def test_invalid_options_are_rejected(dataset, options, message):
    with pytest.raises(EarkeyError, match=message):
        run_command(*get_dataset_options(dataset), *options)


@pytest.mark.parametrize(
    ("module", "arguments"), [("matplotlib", ["--report", "report.html"]), ("dtaidistance", ["paper"])]
)
def test_missing_library_names_the_extra_before_any_sample_is_read(tmp_path, monkeypatch, module, arguments):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(EarkeyError, match=rf"{module}.*\[evaluation\]"):
        run_command(*arguments, "--ears", tmp_path, "--gestures", tmp_path)
