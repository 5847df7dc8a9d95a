"""The gesture experiments: feature sets V1 to V4 with a random forest per user, against seen and unseen impostors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from earkey.biometrics.codec import Features
from earkey.biometrics.gesture.paper import extract_window_features
from earkey.biometrics.gesture.sample import Gesture
from earkey.tools.evaluation.det_curve import FloatArray, RankedScores
from earkey.tools.evaluation.paper.scores import ScoreSet, flatten_scores, make_eer_cell, make_published_cell
from earkey.tools.evaluation.paper.subjects import DecodedSubject, Group
from earkey.tools.evaluation.progress import track_progress
from earkey.tools.evaluation.reporting.tables import Cell, Table, make_rate_cell

ADOPTED_VARIANT = "V3"
TREE_COUNT = 100
_PUBLISHED_RATES = {ADOPTED_VARIANT: (0.9265, 0.106)}  # Accuracy and equal error rate.


@dataclass(frozen=True)
class ForestScores:
    validation: ScoreSet  # Genuine probes and seen impostors only.
    test: ScoreSet
    unseen_pairs: set[tuple[DecodedSubject, DecodedSubject]]


def compute_forest_scores(groups: Sequence[Group], variant: str) -> ForestScores:
    """A third of each user's impostors are held out of the training set of that user's forest."""
    result = ForestScores({}, {}, set())
    training, validation, test = (
        {subject: extract_windows(getattr(subject, split), variant) for group in groups for subject in group}
        for split in ("training", "validation", "test")
    )
    rotations = [[*group[index:], *group[:index]] for group in groups for index in range(len(group))]
    for user, *impostors in track_progress(rotations, f"{variant} forests"):
        unseen = impostors[::3]
        seen = [subject for subject in impostors if subject not in unseen]
        forest = fit_forest(training[user], [windows for subject in seen for windows in training[subject]])
        result.validation.update(_score_probes(forest, user, {one: validation[one] for one in (user, *seen)}))
        result.test.update(_score_probes(forest, user, {one: test[one] for one in (user, *impostors)}))
        result.unseen_pairs.update((user, subject) for subject in unseen)
    return result


def build_variant_table(scores_by_variant: dict[str, ForestScores]) -> Table:
    rows: list[list[str | Cell]] = []
    for variant, scores in scores_by_variant.items():
        seen = {pair: row for pair, row in scores.test.items() if pair not in scores.unseen_pairs}
        unseen = {pair: row for pair, row in scores.test.items() if pair in scores.unseen_pairs or pair[0] is pair[1]}
        published_accuracy, published_eer = map(make_published_cell, _PUBLISHED_RATES.get(variant, (None, None)))
        accuracy = make_rate_cell(_compute_balanced_accuracy(scores))
        eer, seen_eer, unseen_eer = map(make_eer_cell, (scores.test, seen, unseen))
        rows.append([variant, accuracy, published_accuracy, eer, published_eer, seen_eer, unseen_eer])
    is_genuine = flatten_scores(scores_by_variant[ADOPTED_VARIANT].test)[1]
    note = (
        f"{is_genuine.sum():,} genuine and {(~is_genuine).sum():,} impostor trials. Accuracy is balanced accuracy, "
        "at the equal-error threshold of the validation gestures."
    )
    header = ["", "Accuracy", "Published", "EER", "Published", "EER, seen impostors", "EER, unseen impostors"]
    return Table("Gesture features", header, rows, note)


def extract_windows(gestures: Sequence[Gesture], variant: str) -> list[Features]:
    return [np.nan_to_num(extract_window_features(gesture, variant)) for gesture in gestures]


def fit_forest(positives: Sequence[Features], negatives: Sequence[Features]) -> RandomForestClassifier:
    labels = np.repeat([True, False], [sum(map(len, positives)), sum(map(len, negatives))])
    forest = RandomForestClassifier(TREE_COUNT, class_weight="balanced", random_state=0)
    return forest.fit(np.vstack([*positives, *negatives]), labels)


def compute_vote_fractions(forest: RandomForestClassifier, gestures: Sequence[Features]) -> FloatArray:
    """For each gesture, the fraction of trees that vote for the user, averaged over its windows."""
    lengths = np.array([len(windows) for windows in gestures])
    return np.add.reduceat(forest.predict_proba(np.vstack(gestures))[:, 1], lengths.cumsum() - lengths) / lengths


def _score_probes(
    forest: RandomForestClassifier, user: DecodedSubject, probes: dict[DecodedSubject, list[Features]]
) -> ScoreSet:
    fractions = compute_vote_fractions(forest, [windows for gestures in probes.values() for windows in gestures])
    rows = np.split(fractions, np.cumsum([len(gestures) for gestures in probes.values()])[:-1])
    return {(user, subject): row for subject, row in zip(probes, rows, strict=True)}


def _compute_balanced_accuracy(scores: ForestScores) -> float:
    curve = RankedScores.from_scores(*flatten_scores(scores.validation)).compute_curve()
    threshold = curve.thresholds[np.abs(curve.fmr - curve.frr).argmin()]
    values, is_genuine = flatten_scores(scores.test)
    return float(np.mean(values[is_genuine] >= threshold) + np.mean(values[~is_genuine] < threshold)) / 2
