"""The embedding layer: PCA, within-class covariance normalization (WCCN), and PCA again."""

import torch
from torch import Tensor
from torch.nn.functional import one_hot

PCA_SIZE = 640
EMBEDDING_SIZE = 256
SHRINKAGE = 0.5  # added to the variance of every direction, as a multiple of the mean variance


def fit_wccn(vectors: Tensor, subject_indices: Tensor, dataset_indices: Tensor) -> tuple[Tensor, Tensor]:
    """Return the mean and the projection that suppress variation within subjects and between data sets.

    Row i of `vectors` belongs to `subject_indices[i]` and `dataset_indices[i]`. A difference between data sets comes
    from the camera and the lighting, and would make all users of one camera resemble each other.
    """
    mean = vectors.mean(0)
    basis = torch.svd_lowrank(vectors - mean, q=min(PCA_SIZE, *vectors.shape))[2]
    points = ((vectors - mean) @ basis).double()
    dataset_means = _compute_group_means(points, dataset_indices)
    nuisance = points - _compute_group_means(points, subject_indices) + dataset_means
    variances, directions = torch.linalg.eigh(nuisance.T @ nuisance / len(points))
    whitening = directions / (variances + SHRINKAGE * variances.mean() + 1e-9).sqrt()
    whitened = (points - dataset_means) @ whitening
    components = torch.linalg.eigh(whitened.T @ whitened)[1][:, -EMBEDDING_SIZE:]
    return mean, basis @ (whitening @ components).float()


def _compute_group_means(vectors: Tensor, group_indices: Tensor) -> Tensor:
    """Return, for each row, the mean of its group."""
    membership = one_hot(group_indices).to(vectors.dtype)
    return (membership.T @ vectors / membership.sum(0).clamp(min=1)[:, None])[group_indices]
