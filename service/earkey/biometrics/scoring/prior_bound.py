"""The margin by which the cohort's score may exceed the prior's.

For a user of a kind that the cohort lacks, every impostor of that kind gets a high score from the cohort. Such users
cannot be identified with certainty, so the margin shrinks gradually as a user becomes less typical of the cohort.
"""

import math

from earkey.biometrics.scoring.cohort_statistics import CohortStatistics
from earkey.biometrics.scoring.method import Method
from earkey.biometrics.scoring.user_model import UnnormalizedModel

# Each pair of limits is where a value changes from typical to atypical. Members get wider limits, because a user
# outside the cohort is more likely to be of a kind that it lacks.
_PEER_COUNT_LIMITS = (3.0, 0.5)
_PEER_FRACTION_LIMITS = (0.36, 0.15)  # of the cohort
# The distance from the members' median novelty and spread, in standard deviations.
_MEMBER_DISTANCE_LIMITS, _NON_MEMBER_DISTANCE_LIMITS = (0.75, 3.25), (0.0, 2.25)
# The prior's bias. Peers who are as close as the prior expects leave no room for a closer kind of impostor.
_MEMBER_BIAS_LIMITS, _NON_MEMBER_BIAS_LIMITS = (0.18, 0.38), (0.0, 0.2)

_SPREAD_WEIGHT = 0.7  # The spread also differs for harmless reasons, such as enrolling over several days.
_MAX_PRIOR_BIAS = 0.25  # The most that the margin grows in a tenant for which the prior is too strict.


def compute_bound_margin(method: Method, statistics: CohortStatistics, model: UnnormalizedModel) -> float:
    """Return the margin in log distance."""
    peer_count, prior_bias = float(model.peer_weights.sum()), model.compute_prior_bias(method.prior)
    novelty, spread = ([model.novelty, model.spread] - statistics.profile_medians) / statistics.profile_deviations
    distance = math.hypot(max(novelty, 0), _SPREAD_WEIGHT * spread)
    typicality = interpolate_weight(peer_count / model.sample_weights.sum(), _PEER_FRACTION_LIMITS) * max(
        interpolate_weight(distance, _MEMBER_DISTANCE_LIMITS if model.is_member else _NON_MEMBER_DISTANCE_LIMITS),
        interpolate_weight(prior_bias, _MEMBER_BIAS_LIMITS if model.is_member else _NON_MEMBER_BIAS_LIMITS),
    )
    max_margin = method.bound_margin + max(min(prior_bias, statistics.prior_bias, _MAX_PRIOR_BIAS), 0)
    return max_margin * typicality**2 * interpolate_weight(peer_count, _PEER_COUNT_LIMITS)


def interpolate_weight(value: float, limits: tuple[float, float]) -> float:
    """Return 1 at the first limit and 0 at the second, linear between them and constant beyond."""
    return min(max(float(value - limits[1]) / (limits[0] - limits[1]), 0.0), 1.0)
