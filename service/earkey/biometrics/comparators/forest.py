"""A forest as plain node arrays. scikit-learn fits the trees, and prediction traverses all of them together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from earkey.biometrics.codec import Arrays, Features


@dataclass(frozen=True)
class Forest:
    """The nodes of all trees in depth-first order, so a left child follows its parent. A leaf points to itself."""

    roots: NDArray[np.unsignedinteger[Any]]  # (trees,)
    features: NDArray[np.uint16]  # (nodes,)
    thresholds: Features  # (nodes,) A value at or below it goes left. NaN at a leaf, so the comparison is false.
    right_children: NDArray[np.unsignedinteger[Any]]  # (nodes,)
    votes: NDArray[np.floating[Any]]  # (nodes,) The fraction of a leaf's training rows that are genuine.

    @classmethod
    def from_estimators(cls, estimators: Sequence[Any]) -> Self:
        """Convert fitted scikit-learn trees: binary classifiers, or regressors on the labels 0 and 1."""
        trees = [estimator.tree_ for estimator in estimators]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        right = np.concatenate([tree.children_right for tree in trees])
        is_leaf, index_type = right < 0, np.min_scalar_type(len(right))
        # Rows are float32 and thresholds float64. Rounding a threshold down preserves every comparison.
        exact = np.concatenate([tree.threshold for tree in trees])
        rounded = exact.astype(np.float32)
        rounded = np.where(rounded > exact, np.nextafter(rounded, -np.inf), rounded)
        votes = np.concatenate([tree.value[:, 0, -1] for tree in trees]) * is_leaf
        return cls(
            roots=roots.astype(index_type),
            features=np.concatenate([tree.feature for tree in trees]).clip(0).astype(np.uint16),
            thresholds=np.where(is_leaf, np.float32(np.nan), rounded),
            right_children=np.where(is_leaf, np.arange(len(right)), right + np.repeat(roots, sizes)).astype(index_type),
            votes=votes.astype(np.float16 if np.array_equal(votes.astype(np.float16), votes) else np.float32),
        )

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(arrays["root"], arrays["feature"], arrays["threshold"], arrays["right"], arrays["vote"])

    def to_arrays(self) -> Arrays:
        return {
            "root": self.roots,
            "feature": self.features,
            "threshold": self.thresholds,
            "right": self.right_children,
            "vote": self.votes,
        }

    def predict_votes(self, rows: Features) -> NDArray[np.float32]:
        """Map (rows, features) to (rows, trees)."""
        values, row_offsets = rows.ravel(), np.arange(0, rows.size, rows.shape[1])[:, None]
        nodes = np.broadcast_to(self.roots.astype(np.intp), (len(rows), len(self.roots)))
        while True:
            goes_left = values.take(row_offsets + self.features.take(nodes)) <= self.thresholds.take(nodes)
            children = np.where(goes_left, nodes + 1, self.right_children.take(nodes))
            if (children == nodes).all():
                return self.votes.take(nodes).astype(np.float32)
            nodes = children


def fit_trees(
    rows: Features, labels: NDArray[np.bool_], row_weights: NDArray[np.intp], *, extremely_randomized: bool
) -> list[Any]:
    """Fit one tree for each row of the (trees, rows) `row_weights`, which count how often it sees each training row.

    Squared error on 0 and 1 selects the same splits as Gini impurity. Fitting regression trees one by one, with input
    checks off and rows repeated instead of weighted, avoids the validation that takes most of a small tree's time.
    """
    # Deferred: importing scikit-learn takes over a second, which would delay every start.
    from sklearn import config_context
    from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor

    estimator_class = ExtraTreeRegressor if extremely_randomized else DecisionTreeRegressor
    targets, row_indices = labels.astype(np.float64), np.arange(len(rows))
    random = np.random.RandomState(0)
    with config_context(skip_parameter_validation=True, assume_finite=True):
        return [
            estimator_class(max_features="sqrt", random_state=random).fit(rows[used], targets[used], check_input=False)
            for used in map(row_indices.repeat, row_weights)
        ]
