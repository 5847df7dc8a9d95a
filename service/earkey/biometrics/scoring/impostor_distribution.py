"""The distribution of impostors' similarities, as a table that maps a similarity to a score."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Quantiles = NDArray[np.float64]  # The similarity at which each of SCORE_LEVELS is reached.

_BODY_FRACTIONS = np.array([0.95, 0.8, 0.65, 0.5, 0.35, 0.2, 0.1])  # Quantiles that any cohort can count.
_TAIL_SCORES = np.array([1.25, 1.5, 1.75, 2, 2.5, 3, 3.5, 4, 5, 6, 8, 12, 20, 40])  # These need the fitted tail.
SCORE_LEVELS = np.concatenate([[0], -np.log10(_BODY_FRACTIONS), _TAIL_SCORES])

# In the top decile, similarity grows as a power of the score: 1 is an exponential tail and about 0.5 a normal one.
_COHORT_TAIL_POWER = 0.7  # Impostors' z-scores on the fitting data lie between the two.
_TOP_DECILE_SCORES = 1 - np.log10((np.arange(1000) + 0.5) / 1000)  # Evenly spaced quantiles of those scores.
# The mean excess over the 90th percentile, in standard deviations: 0.47 for a normal and 1 for an exponential.
_PRIOR_EXCESS = 0.6
_PRIOR_EXCESS_COUNT = 8  # The pseudo-count of _PRIOR_EXCESS.
_MIN_TAIL_COUNT = 15  # Comparisons above a level that are needed for the empirical quantile to override the fit.
_MARGIN = 0.3  # A safety margin in standard deviations, divided by the square root of the number of unordered pairs.


def fit_quantiles(
    similarities: NDArray[np.floating], pair_count: int, tail_power: float = _COHORT_TAIL_POWER
) -> Quantiles:
    """Fit impostor `similarities` that come from `pair_count` ordered pairs of subjects, the independent units.

    The top decile is modeled as Weibull with an uncertain rate. Marginalizing the rate makes the tail heavier when
    there are few pairs.
    """
    deviation = max(float(similarities.std()), 1e-3)
    body = np.quantile(similarities, 1 - _BODY_FRACTIONS)
    observed_count = _BODY_FRACTIONS[-1] * pair_count
    total_count = observed_count + _PRIOR_EXCESS_COUNT
    excess = float((similarities[similarities >= body[-1]] - body[-1]).mean())
    excess = (observed_count * excess + _PRIOR_EXCESS_COUNT * _PRIOR_EXCESS * deviation) / total_count
    inflated_scores = 1 + total_count * np.expm1(math.log(10) * (_TAIL_SCORES - 1) / total_count) / math.log(10)
    tail = body[-1] + excess * (inflated_scores**tail_power - 1) / np.mean(_TOP_DECILE_SCORES**tail_power - 1)
    countable_fractions = np.maximum(10.0**-_TAIL_SCORES, min(_MIN_TAIL_COUNT / len(similarities), 0.1))
    # Where the empirical quantile exceeds the fit, that level and all above it move up.
    tail += np.maximum.accumulate(np.maximum(np.quantile(similarities, 1 - countable_fractions) - tail, 0))
    quantiles = np.concatenate([[body[0] - 20 * deviation], body, tail])
    quantiles += _MARGIN * deviation / math.sqrt(pair_count / 2)
    return quantiles + 1e-6 * np.arange(len(quantiles))  # Strictly increasing, even with ties.


def compute_scores(quantiles: Quantiles, similarities: ArrayLike) -> NDArray[np.float64]:
    return np.interp(np.asarray(similarities), quantiles, SCORE_LEVELS)


def get_median(quantiles: Quantiles) -> float:
    return float(np.interp(math.log10(2), SCORE_LEVELS, quantiles))


def get_deviation(quantiles: Quantiles) -> float:
    """Return the standard deviation of a normal distribution with the same median and 90th percentile."""
    return (float(np.interp(1, SCORE_LEVELS, quantiles)) - get_median(quantiles)) / 1.282


def cap_scores(scores: ArrayLike, cap: float) -> NDArray[np.float64]:
    """Leave scores up to `cap - 1` unchanged. Higher ones approach `cap` and keep their order."""
    return np.minimum(scores, cap - 1 / np.maximum(np.asarray(scores) - (cap - 2), 1))
