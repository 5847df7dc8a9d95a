"""Low-rank whitening: multiplication by (I + scatter.T @ scatter) ** -0.5, without forming that matrix."""

import numpy as np

from earkey.biometrics.codec import Features


def compute_whitening_coefficients(gram: Features) -> Features:
    """Return C such that `C @ scatter` is the basis for `whiten`. `gram` is `scatter @ scatter.T`."""
    variances, vectors = np.linalg.eigh(gram)
    deviations = np.sqrt(1 + variances.clip(0))
    return (vectors / np.sqrt(deviations * (deviations + 1))).T


def whiten(points: Features, basis: Features) -> Features:
    """Shrink (points, features) along the rows of the (rank, features) `basis`."""
    return points - points @ basis.T @ basis


def normalize_rows(points: Features) -> Features:
    return points / (np.sqrt(np.vecdot(points, points))[:, None] + 1e-9)
