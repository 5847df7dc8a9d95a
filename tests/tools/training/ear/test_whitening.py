import pytest

pytest.importorskip("timm", reason="needs the train extra")

import torch

from earkey.tools.training.ear.whitening import fit_wccn


def test_fit_wccn_suppresses_variation_within_subjects_and_between_datasets():
    torch.manual_seed(0)
    subject_indices = torch.arange(60).repeat_interleave(10)
    dataset_indices = subject_indices % 2
    vectors = torch.randn(60, 40)[subject_indices] + 0.1 * torch.randn(600, 40)
    vectors[:, 0] += 10 * torch.randn(600)
    vectors[:, 1] += 20 * dataset_indices
    _, projection = fit_wccn(vectors, subject_indices, dataset_indices)
    gains = projection.norm(dim=1)
    assert gains[:2].max() < gains[2:].min() / 3
