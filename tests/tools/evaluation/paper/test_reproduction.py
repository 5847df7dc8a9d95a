import json

import numpy as np
import pytest
from typer.testing import CliRunner

from earkey.biometrics.ear.lpq import compute_strip_histograms
from earkey.biometrics.gesture.sample import Gesture
from earkey.cli.evaluate import app
from earkey.tools.evaluation.paper import gestures
from earkey.tools.evaluation.paper.descriptors import FORMULA_INTERPRETATIONS, compute_lbp_codes
from earkey.tools.evaluation.paper.dtw import compute_dtw_similarity
from earkey.tools.evaluation.paper.ears import compute_similarity
from earkey.tools.evaluation.paper.scores import compute_score_set_eer
from earkey.tools.evaluation.paper.subjects import load_groups
from earkey.tools.evaluation.plan import Plan, build_tenants


@pytest.fixture(autouse=True)
def use_small_forests(monkeypatch):
    monkeypatch.setattr(gestures, "TREE_COUNT", 10)


def test_lbp_sets_a_bit_for_each_brighter_neighbor_clockwise():
    assert compute_lbp_codes(np.array([[9, 0, 0], [0, 5, 9], [0, 0, 5]], np.uint8))[1, 1] == 0b00011001


def test_product_interpretation_equals_literal_formula():
    codes = np.random.default_rng(0).integers(0, 20, (96, 64), np.uint8)
    v1, v2, v3, v4, v5, v6, v7 = compute_strip_histograms(codes)
    expected = v1 * v2 * v3 * v4 * v5 * v6 * v7 + v2 * v3 * v6 + v2 * v3 * v4 * v5 * v6 + v2 * v3 * v6 * v7
    assert FORMULA_INTERPRETATIONS["`.` multiplies bins, `+` adds them"](codes)[0] == pytest.approx(expected, rel=1e-5)


def test_nearest_case_ignores_occluded_corner():
    codes = np.random.default_rng(0).integers(0, 256, (96, 64), np.uint8)
    occluded = codes.copy()
    occluded[:32, :16] = 0
    distances = {
        name: -compute_similarity(pool(codes)[None], pool(occluded)[None])[0]
        for name, pool in FORMULA_INTERPRETATIONS.items()
    }
    assert distances["`.` concatenates, `+` takes the nearest case"] == 0
    assert distances["`.` and `+` both concatenate (served)"] > 0


def test_dtw_is_invariant_to_speed():
    path = np.random.default_rng(0).normal(size=(30, 3)).astype(np.float32)
    slower, reversed_ = compute_dtw_similarity(
        [Gesture(path, None)], [Gesture(path.repeat(2, 0), None), Gesture(path[::-1], None)]
    )
    assert slower == 0 > reversed_


def test_unseen_impostors_affect_neither_forest_nor_threshold(dataset):
    (group,) = load_groups(build_tenants(Plan(dataset / "ears", dataset / "gestures")))
    assert [len(split) for split in (group[0].training, group[0].validation, group[0].test)] == [5, 1, 1]
    before = gestures.compute_forest_scores([group], "V3")
    assert compute_score_set_eer(before.test) < 0.3
    assert len(before.unseen_pairs) == 4
    assert before.unseen_pairs.isdisjoint(before.validation)
    (unseen,) = (probe_subject for claimed, probe_subject in before.unseen_pairs if claimed is group[0])
    unseen.training[:] = group[0].training
    after = gestures.compute_forest_scores([group], "V3")
    assert all(after.test[group[0], one] == before.test[group[0], one] for one in group)


def test_every_experiment_is_printed_as_markdown_with_published_results(dataset):
    arguments = ["paper", "--ears", str(dataset / "ears"), "--gestures", str(dataset / "gestures"), "--no-engines"]
    lines = CliRunner().invoke(app, arguments, catch_exceptions=False).stdout.splitlines()
    assert sum(line.startswith("### ") for line in lines) == 6
    cells = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines if line.startswith("|"))
    rows = {label: values for label, *values in cells}
    assert rows["LPQ, strips"][1::2] == ["20.8%", "71.2%"]
    assert "n/a" not in rows["LPQ, strips"] + rows["V3"] + rows["0.1"]
    assert rows["0.1"][0] == rows["The paper: LPQ strips, V3 forest"][2]


def test_json_output_holds_rates_as_fractions(dataset):
    arguments = ["paper", "--ears", str(dataset / "ears"), "--gestures", str(dataset / "gestures"), "--json"]
    tables = json.loads(CliRunner().invoke(app, [*arguments, "--no-engines"], catch_exceptions=False).stdout)
    label, clear_eer, published_eer, *_ = tables[0]["rows"][1]
    assert (len(tables), label, published_eer) == (6, "LPQ, strips", 0.208)
    assert 0 <= clear_eer <= 1
