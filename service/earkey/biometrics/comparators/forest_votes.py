"""A forest for each user, trained to separate their samples from the cohort's."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from earkey.biometrics.codec import Arrays
from earkey.biometrics.comparators.base import Similarities, Trainer, TrainingRequest
from earkey.biometrics.comparators.feature_matrix import FeatureMatrix
from earkey.biometrics.comparators.forest import Forest, fit_trees

_FOLD_COUNT = 3  # Each tree holds out one subject in three. Only those trees give that subject's impostor similarity.
_MAX_TRAINING_ROWS = 160  # Per tree and class. It bounds the enrollment time.
_VOTE_OFFSET = 0.01  # Keeps the square root from magnifying a single vote.


@dataclass(frozen=True)
class ForestComparator:
    """The similarity is the square root of the fraction of votes for the user, which is less skewed for impostors."""

    tree_count: int
    extremely_randomized: bool  # False selects Breiman's random forest, with bootstrap sampling.
    reuses_forest: bool  # Keep a previous model's forest. Only for a comparator that has little weight in the score.

    def fit_shared(self, cohort: FeatureMatrix) -> Arrays:
        return {}

    def create_trainer(self, shared: Arrays, cohort: FeatureMatrix) -> Trainer:
        def train(request: TrainingRequest) -> tuple[Arrays, Similarities]:
            previous = request.previous_model
            if self.reuses_forest and "impostor_vote" in previous:
                model = {**Forest.from_arrays(previous).to_arrays(), "impostor_vote": previous["impostor_vote"]}
                return model, np.full(len(cohort.subjects), previous["impostor_vote"])
            forest, similarities = self._fit_forest(cohort, request)
            impostor_vote = np.array(similarities[request.impostor_mask].mean())
            return {**forest.to_arrays(), "impostor_vote": impostor_vote}, similarities

        return train

    def compare(self, shared: Arrays, model: Arrays, samples: FeatureMatrix, probes: FeatureMatrix) -> Similarities:
        votes = Forest.from_arrays(model).predict_votes(probes.rows)
        return np.sqrt(probes.average_by_sample(votes.mean(axis=1)) + _VOTE_OFFSET)

    def _fit_forest(self, cohort: FeatureMatrix, request: TrainingRequest) -> tuple[Forest, Similarities]:
        """Return the forest, and the cohort's out-of-bag similarities."""
        random, genuine_rows = np.random.default_rng(0), request.samples.rows
        subjects, row_subjects = np.unique(np.repeat(cohort.subjects, cohort.row_counts), return_inverse=True)
        trees = np.arange(self.tree_count)
        folds = random.random((trees[-1] // _FOLD_COUNT + 1, len(subjects))).argsort(axis=1) % _FOLD_COUNT
        held_out = (folds[trees // _FOLD_COUNT] == trees[:, None] % _FOLD_COUNT)[:, row_subjects]  # (trees, rows)
        row_weights = np.hstack(
            [
                self._sample_rows(random, np.ones((self.tree_count, len(genuine_rows)), bool)),
                self._sample_rows(random, ~held_out) * np.repeat(request.impostor_mask, cohort.row_counts),
            ]
        )
        rows = np.vstack([genuine_rows, cohort.rows])
        labels = np.arange(len(rows)) < len(genuine_rows)
        estimators = fit_trees(rows, labels, row_weights, extremely_randomized=self.extremely_randomized)
        # For this many rows, scikit-learn's own traversal is faster than `Forest.predict_votes`.
        votes = np.array([estimator.tree_.predict(cohort.rows)[:, 0] for estimator in estimators])
        fractions = cohort.average_by_sample((votes * held_out).sum(axis=0) / held_out.sum(axis=0))
        return Forest.from_estimators(estimators), np.sqrt(fractions + _VOTE_OFFSET)

    def _sample_rows(self, random: np.random.Generator, allowed: NDArray[np.bool_]) -> NDArray[np.intp]:
        """Return (trees, rows): how many times each tree is trained on each row."""
        counts = allowed.sum(axis=1, keepdims=True)
        if self.extremely_randomized:
            return (allowed & (random.random(allowed.shape) < _MAX_TRAINING_ROWS / counts)).astype(np.intp)
        return random.multinomial(np.minimum(counts[:, 0], _MAX_TRAINING_ROWS), allowed / counts).astype(np.intp)
