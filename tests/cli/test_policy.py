import pytest
import typer

from earkey.cli.policy import parse_assignments
from earkey.errors import EarkeyError


def test_parse_assignments_reads_json_and_bare_strings():
    assignments = ["a=1e-4", "b=null", "c=false", "d=Bank é=1", 'e="123"', 'f=["x://y"]', "g=NaN"]
    expected = {"a": 1e-4, "b": None, "c": False, "d": "Bank é=1", "e": "123", "f": ["x://y"], "g": "NaN"}
    assert parse_assignments(assignments) == expected


@pytest.mark.parametrize("assignments", [["alpha"], ["alpha=0.1", "alpha=0.2"]])
def test_parse_assignments_rejects_malformed_input(assignments):
    with pytest.raises(typer.BadParameter):
        parse_assignments(assignments)


def test_preview_set_history_and_restore(invoke, invoke_json):
    preview = invoke("policy", "preview", "target_fmr=0.05").stdout
    assert ["target_fmr", "0.05"] in map(str.split, preview.splitlines())
    with pytest.raises(EarkeyError, match="confirmation_required"):
        invoke("policy", "set", "target_fmr=0.05")
    assert invoke_json("policy", "set", "target_fmr=0.05", "display_name=Bank", "--confirm")["version"] == 2
    assert "display_name Bank" in invoke("policy", "history").stdout
    with pytest.raises(EarkeyError, match="policy_conflict"):
        invoke("policy", "restore", 1, "--expected-version=1")
    invoke("policy", "restore", 1, "--expected-version=2")
    assert invoke_json("policy", "get").items() >= {"version": 3, "target_fmr": 0.001, "display_name": None}.items()
    assert [version["version"] for version in invoke_json("policy", "history", "--limit=2")] == [3, 2]
