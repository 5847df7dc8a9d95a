import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earkey.biometrics.scoring.impostor_distribution import cap_scores, compute_scores, fit_quantiles

SHAPES = {
    "normal": lambda random, size: random.normal(size=size),
    "skewed": lambda random, size: random.gamma(4, size=size),
    "heavy": lambda random, size: random.logistic(size=size),
    "mostly tied": lambda random, size: np.sqrt(random.poisson(0.7, size=size)),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("pair_count", [90, 600])
def test_new_impostors_reach_a_score_at_most_twice_as_often_as_it_states(shape, pair_count):
    random = np.random.default_rng(0)
    fits = [fit_quantiles(SHAPES[shape](random, pair_count * 5), pair_count) for _ in range(20)]
    scores = np.concatenate([compute_scores(quantiles, SHAPES[shape](random, 20_000)) for quantiles in fits])
    for level in (1, 2, 3):
        assert (scores >= level).mean() <= 2 * 10**-level


def test_large_sample_gives_an_accurate_score():
    random = np.random.default_rng(0)
    scores = compute_scores(fit_quantiles(random.gamma(4, size=20_000), 4000), random.gamma(4, size=200_000))
    assert (scores >= 2).mean() == pytest.approx(0.01, rel=0.35)


def test_fewer_pairs_give_a_lower_score():
    similarities = np.random.default_rng(0).normal(size=3000)
    assert (
        compute_scores(fit_quantiles(similarities, 20), 3.0)
        < compute_scores(fit_quantiles(similarities, 600), 3.0) - 0.3
    )


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(-50, 50), min_size=1, max_size=60), st.integers(2, 5000))
def test_quantiles_are_finite_and_increasing_for_any_input(similarities, pair_count):
    quantiles = fit_quantiles(np.array(similarities), pair_count)
    assert np.isfinite(quantiles).all()
    assert (np.diff(quantiles) > 0).all()


def test_capping_preserves_order_and_ordinary_scores():
    scores = np.linspace(0, 40, 401)
    result = cap_scores(scores, 4.5)
    assert (np.diff(result) > 0).all()
    assert result.max() < 4.5
    assert np.array_equal(result[scores <= 3.5], scores[scores <= 3.5])
