"""What all stages of a training run share: device, seed, schedule scaling, worker processes and checkpoints."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

type Tensors = dict[str, Tensor]

MIN_BATCH_SIZE = 4


@dataclass(frozen=True)
class Schedule:
    step_count: int
    batch_size: int
    learning_rate: float


@dataclass(frozen=True)
class TrainingRun:
    checkpoint_directory: Path
    device: torch.device
    seed: int
    effort: float
    pretrained: bool  # whether networks start from ImageNet weights
    initial_model_directory: Path | None  # the models to fine-tune
    report: Callable[[str], None]

    def scale_count(self, count: int) -> int:
        return math.ceil(count * self.effort)

    def scale_schedule(self, schedule: Schedule) -> Schedule:
        """Scale the number of training samples by `effort`. Short runs use smaller batches, to keep more steps."""
        batch_size = max(MIN_BATCH_SIZE, round(schedule.batch_size * min(self.effort, 1) ** 0.5))
        step_count = math.ceil(schedule.step_count * schedule.batch_size * self.effort / batch_size)
        return Schedule(step_count, batch_size, schedule.learning_rate)

    def make_random(self, *key: object) -> Random:
        """Return a generator that depends only on `seed` and `key`, so that a resumed run draws the same values."""
        return Random(repr((self.seed, *key)))

    def seed_torch(self, *key: object) -> None:
        torch.manual_seed(self.make_random(*key).getrandbits(63))

    def load_checkpoint(self, name: str) -> Tensors | None:
        path = self.checkpoint_directory / f"{name}.safetensors"
        return load_file(path) if path.exists() else None

    def save_checkpoint(self, name: str, tensors: Tensors) -> None:
        """Write atomically, so that an interruption leaves the previous checkpoint intact."""
        temporary_path = self.checkpoint_directory / f"{name}.tmp"
        save_file({key: tensor.detach().cpu().contiguous() for key, tensor in tensors.items()}, temporary_path)
        temporary_path.replace(temporary_path.with_suffix(".safetensors"))

    def load_or_compute(self, name: str, compute: Callable[[], Tensors]) -> Tensors:
        if (tensors := self.load_checkpoint(name)) is None:
            self.report(name)
            self.seed_torch(name)
            self.save_checkpoint(name, tensors := compute())
        return tensors

    def map_parallel[Item, Result](self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """Map in order. With a GPU, forked workers do the work; without one, torch needs the cores itself."""
        if self.device.type == "cpu":
            return map(function, items)
        loader = DataLoader(
            _MappedDataset(function, items),
            batch_size=max(1, len(items) // 4000),
            collate_fn=list,
            num_workers=max(1, len(os.sched_getaffinity(0)) - 2),
            multiprocessing_context="fork",
            generator=torch.Generator(),  # The default would consume values of the seeded global generator.
        )
        return (result for results in loader for result in results)


class _MappedDataset(Dataset[Any]):
    def __init__(self, function: Callable[[Any], Any], items: Sequence[Any]) -> None:
        self.function, self.items = function, items

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> Any:
        return self.function(self.items[index])
