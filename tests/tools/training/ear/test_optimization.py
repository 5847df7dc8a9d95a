import pytest

pytest.importorskip("timm", reason="needs the train extra")

import torch
from torch import nn

from earkey.tools.training.ear import optimization
from earkey.tools.training.ear.run import Schedule, TrainingRun


def fit_convolutions(directory, interrupted_step=None):
    """Train a small network to copy its input. Return it, and the loss of each step that ran."""
    directory.mkdir(exist_ok=True)
    run = TrainingRun(
        directory, torch.device("cpu"), 0, 1, pretrained=False, initial_model_directory=None, report=print
    )
    run.seed_torch("model")
    model = nn.Sequential(nn.Conv2d(2, 8, 3, padding=1), nn.BatchNorm2d(8), nn.Conv2d(8, 2, 1))
    model.to(memory_format=torch.channels_last)
    losses = []

    def iterate_losses(steps):
        for step in steps:
            if step == interrupted_step:
                raise KeyboardInterrupt
            inputs = torch.randn(8, 2, 4, 4)
            losses.append((model(inputs) - inputs).square().mean())
            yield losses[-1]

    optimization.fit_model(run, "model", model, model[2], iterate_losses, Schedule(40, 8, 0.05))
    return model, losses


def test_fit_model_reduces_loss(tmp_path):
    _, losses = fit_convolutions(tmp_path)
    assert losses[-1] < losses[0] / 10


def test_fit_model_resumes_within_a_stage_with_optimizer_state(tmp_path, monkeypatch):
    monkeypatch.setattr(optimization, "CHECKPOINT_INTERVAL_SECONDS", 0)
    expected, _ = fit_convolutions(tmp_path / "uninterrupted")
    with pytest.raises(KeyboardInterrupt):
        fit_convolutions(tmp_path / "interrupted", interrupted_step=15)
    resumed, losses = fit_convolutions(tmp_path / "interrupted")
    assert len(losses) == 25
    torch.testing.assert_close(resumed.state_dict(), expected.state_dict(), rtol=0, atol=0)
