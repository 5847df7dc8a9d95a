"""The embedder's linear output layer, fitted on the trained features: the embedding and the presence logit."""

from collections.abc import Callable
from functools import partial

import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from earkey.tools.training.ear.embedder_dataset import RegionDataset, render_augmented_crops, render_crops
from earkey.tools.training.ear.networks import EmbedderNetwork, FeatureNetwork
from earkey.tools.training.ear.run import TrainingRun
from earkey.tools.training.ear.whitening import fit_wccn

WHITENING_CROP_COUNT = 8000
MIN_CROP_COUNT = 32
WHITENING_JITTER = 0.3
INTERMEDIATE_FEATURE_WEIGHT = 0.7  # RMS norm of the second-to-last stage, relative to the last
PRESENCE_L2_PENALTY = 0.05
PRESENCE_MARGIN = 1.0  # subtracted from the logit, since the search picks the best of several candidates in an image
BATCH_SIZE = 32


@torch.no_grad()
def fit_output_layer(
    run: TrainingRun,
    network: FeatureNetwork,
    ears: RegionDataset,
    negatives: RegionDataset,
    unlabeled_ears: RegionDataset,
) -> EmbedderNetwork:
    """`unlabeled_ears` are positives for the presence logit only."""
    run.seed_torch("output-layer")

    def extract_vectors(regions: Tensor, render: Callable[[Tensor], Tensor]) -> Tensor:
        return torch.cat([network.extract_vectors(render(batch.float())) for batch in regions.split(BATCH_SIZE)])

    render_jittered_crops = partial(render_crops, jitter=WHITENING_JITTER)
    indices = ears.sample_balanced_indices(max(run.scale_count(WHITENING_CROP_COUNT), MIN_CROP_COUNT))
    vectors = extract_vectors(ears.regions[indices], render_jittered_crops)
    scales = _compute_feature_scales(network, vectors)
    mean, projection = fit_wccn(vectors * scales, ears.subject_indices[indices], ears.dataset_indices[indices])

    positives = [
        vectors,
        extract_vectors(ears.regions[ears.sample_indices(len(indices) // 2)], render_augmented_crops),
        extract_vectors(unlabeled_ears.regions, render_jittered_crops),
        extract_vectors(unlabeled_ears.regions, render_augmented_crops),
    ]
    negative_vectors = [
        extract_vectors(negatives.regions, render_crops),
        extract_vectors(negatives.regions[::3], render_augmented_crops),
    ]
    weights, bias = _fit_presence(torch.cat(positives + negative_vectors) * scales - mean, sum(map(len, positives)))

    matrix = torch.column_stack([projection, weights])
    offset = -mean @ matrix
    offset[-1] += bias - PRESENCE_MARGIN
    return EmbedderNetwork(network, scales[:, None] * matrix, offset)


def _compute_feature_scales(network: FeatureNetwork, vectors: Tensor) -> Tensor:
    """Return a factor for each column that gives the two stages in `vectors` fixed total variances."""
    last_stage_size = torch.Size(network.OUTPUT_SHAPE).numel()
    stages = vectors.var(0).tensor_split([-last_stage_size])
    return torch.cat(
        [
            torch.full_like(variances, weight) / (variances.sum().sqrt() + 1e-9)
            for variances, weight in zip(stages, (INTERMEDIATE_FEATURE_WEIGHT, 1), strict=True)
        ]
    )


def _fit_presence(vectors: Tensor, positive_count: int) -> tuple[Tensor, float]:
    """Logistic regression. The first `positive_count` rows of `vectors` are ears."""
    model = LogisticRegression(alpha=PRESENCE_L2_PENALTY, class_weight="balanced", max_iter=300)
    model.fit(vectors.cpu().numpy(), (torch.arange(len(vectors)) < positive_count).numpy())
    return vectors.new_tensor(model.coef_[0]), float(model.intercept_[0])
