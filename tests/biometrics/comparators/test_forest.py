import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from earkey.biometrics.codec import pack_arrays, unpack_arrays
from earkey.biometrics.comparators.forest import Forest, fit_trees

ROWS = np.random.default_rng(0).normal(size=(300, 20)).astype(np.float32)
LABELS = ROWS[:, 0] + ROWS[:, 1] * ROWS[:, 2] > 1
PROBES = np.random.default_rng(1).normal(size=(200, 20)).astype(np.float32)


@pytest.mark.parametrize("estimator_class", [RandomForestClassifier, ExtraTreesClassifier])
@pytest.mark.parametrize("min_leaf_size", [1, 7])
def test_serialized_forest_predicts_as_scikit_learn_does(estimator_class, min_leaf_size):
    fitted = estimator_class(30, min_samples_leaf=min_leaf_size, random_state=0).fit(ROWS, LABELS)
    stored = Forest.from_arrays(unpack_arrays(pack_arrays(**Forest.from_estimators(fitted.estimators_).to_arrays())))
    assert stored.predict_votes(PROBES).mean(axis=1) == pytest.approx(fitted.predict_proba(PROBES)[:, 1], abs=1e-6)


@pytest.mark.parametrize("extremely_randomized", [False, True])
def test_fitted_trees_predict_as_scikit_learn_does_at_a_threshold(extremely_randomized):
    trees = fit_trees(
        ROWS, LABELS, np.random.default_rng(2).poisson(size=(20, len(ROWS))), extremely_randomized=extremely_randomized
    )
    edges = np.array([np.full(20, tree.tree_.threshold[0]) for tree in trees], np.float32)
    probes = np.vstack([PROBES, edges, np.nextafter(edges, np.inf), np.nextafter(edges, -np.inf)])
    assert np.array_equal(
        Forest.from_estimators(trees).predict_votes(probes).T, [tree.predict(probes) for tree in trees]
    )


def test_regression_tree_splits_as_gini_impurity_does():
    column = ROWS[:, :1].copy()
    (tree,) = fit_trees(column, LABELS, np.ones((1, len(ROWS)), np.intp), extremely_randomized=False)
    assert tree.tree_.threshold[0] == DecisionTreeClassifier().fit(column, LABELS).tree_.threshold[0]


def test_rows_with_zero_weight_are_not_trained_on():
    trees = fit_trees(ROWS, LABELS, (~LABELS)[None].astype(np.intp), extremely_randomized=True)
    assert not Forest.from_estimators(trees).predict_votes(ROWS).any()
