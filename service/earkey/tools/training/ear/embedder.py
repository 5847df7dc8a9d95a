"""Training of the embedder's features: identification with the CosFace loss, and ear presence as a second task."""

import math
from collections.abc import Iterator
from copy import deepcopy

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize, one_hot, softplus

from earkey.biometrics.ear.models import EMBEDDER_FILE
from earkey.tools.training.ear.embedder_dataset import RegionDataset, render_augmented_crops
from earkey.tools.training.ear.networks import FeatureNetwork
from earkey.tools.training.ear.optimization import fit_model
from earkey.tools.training.ear.run import Schedule, TrainingRun
from earkey.tools.training.ear.warm_start import freeze_slow_weights, load_onnx_weights

INITIAL_SCHEDULE = Schedule(step_count=12_000, batch_size=64, learning_rate=1e-3)  # skipped by a warm start
FINAL_SCHEDULE = Schedule(step_count=3200, batch_size=64, learning_rate=8e-4)
NEGATIVE_FRACTION = 1 / 8  # relative to the batch size
STATISTICS_BATCH_SIZE = 256
LOGIT_SCALE = 20
HEAD_SIZES = (256, 128, 128, 128)
HEAD_MARGINS = (0.25, 0.12, 0.12, 0.12)
HEAD_WEIGHTS = (1, 1 / 3, 1 / 3, 1 / 3)
PRESENCE_LOSS_WEIGHT = 1.0
AVERAGING_WEIGHT = 0.4  # of the weights before the final stage


class Classifier(nn.Module):
    """Part-based training heads: one for the whole ear, and one for each of three horizontal strips.

    Each head must identify subjects alone. With few training subjects, that prevents the network from relying on a
    single landmark, and it leaves parts to match under occlusion. The heads flatten their input, without pooling.
    """

    def __init__(self, network: FeatureNetwork, subject_count: int) -> None:
        super().__init__()
        self.network = network
        feature_count = math.prod(network.OUTPUT_SHAPE)
        self.heads = nn.ModuleList(
            nn.Sequential(
                nn.Flatten(), nn.Dropout(0.1), nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs)
            )
            for inputs, outputs in zip([feature_count] + [feature_count // 3] * 3, HEAD_SIZES, strict=True)
        )
        self.centers = nn.ParameterList(torch.randn(subject_count, size) * 0.05 for size in HEAD_SIZES)
        self.presence_head = nn.Sequential(nn.Flatten(), nn.Linear(feature_count, 1))

    def forward(self, crops: Tensor, subject_indices: Tensor, margin_scale: float) -> Tensor:
        """Return the loss. `subject_indices` labels the first crops, and the remaining crops show no ear."""
        _, features = self.network(crops)
        ear_count, logits = len(subject_indices), self.presence_head(features)
        loss = PRESENCE_LOSS_WEIGHT * (softplus(-logits[:ear_count]).mean() + softplus(logits[ear_count:]).mean())
        parts = [features[:ear_count], *features[:ear_count].chunk(3, dim=2)]
        for part, head, centers, margin, weight in zip(
            parts, self.heads, self.centers, HEAD_MARGINS, HEAD_WEIGHTS, strict=True
        ):
            cosines = normalize(head(part)) @ normalize(centers).T
            logits = LOGIT_SCALE * (cosines - margin * margin_scale * one_hot(subject_indices, len(centers)))
            loss = loss + weight * cross_entropy(logits, subject_indices, label_smoothing=0.1)
        return loss


def train_features(run: TrainingRun, ears: RegionDataset, negatives: RegionDataset) -> FeatureNetwork:
    run.seed_torch("embedder")
    network = FeatureNetwork(run.pretrained).to(run.device)
    if run.initial_model_directory:
        crops = render_augmented_crops(ears.sample_regions(STATISTICS_BATCH_SIZE))
        load_onnx_weights(network, run.initial_model_directory / EMBEDDER_FILE, crops)
    else:
        _fit_classifier(run, "embedder-initial", network, ears, negatives, INITIAL_SCHEDULE)
    initial_network = deepcopy(network)
    freeze_slow_weights(network.body)
    _fit_classifier(run, "embedder-final", network, ears, negatives, FINAL_SCHEDULE)
    _average_weights(network, initial_network)
    return network


def _fit_classifier(
    run: TrainingRun,
    name: str,
    network: FeatureNetwork,
    ears: RegionDataset,
    negatives: RegionDataset,
    schedule: Schedule,
) -> None:
    schedule = run.scale_schedule(schedule)
    negative_count = math.ceil(NEGATIVE_FRACTION * schedule.batch_size)
    run.seed_torch(name)
    classifier = Classifier(network, subject_count=int(ears.subject_indices.max()) + 1).to(run.device)

    def iterate_losses(steps: range) -> Iterator[Tensor]:
        for step in steps:
            indices = ears.sample_indices(schedule.batch_size)
            regions = torch.cat([ears.regions[indices].float(), negatives.sample_regions(negative_count)])
            margin_scale = min(1, 3 * step / schedule.step_count)
            yield classifier(render_augmented_crops(regions), ears.subject_indices[indices], margin_scale)

    fit_model(run, name, classifier, network.body, iterate_losses, schedule)


@torch.no_grad()
def _average_weights(network: nn.Module, initial_network: nn.Module) -> None:
    """Interpolate between the weights before and after fine-tuning (WiSE-FT), which generalizes better than either."""
    for tensor, initial_tensor in zip(
        network.state_dict().values(), initial_network.state_dict().values(), strict=True
    ):
        if tensor.is_floating_point():
            tensor.lerp_(initial_tensor, AVERAGING_WEIGHT)
