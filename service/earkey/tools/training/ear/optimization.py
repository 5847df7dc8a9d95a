"""The resumable optimization loop that all networks share."""

import time
from collections.abc import Callable, Iterator

import torch
from torch import Tensor, nn
from torch.optim import AdamW, Optimizer

from earkey.tools.training.ear.muon import Muon
from earkey.tools.training.ear.run import Schedule, Tensors, TrainingRun

CHECKPOINT_INTERVAL_SECONDS = 60
REPORT_INTERVAL_STEPS = 250
WARMUP_FRACTION = 0.05


def fit_model(
    run: TrainingRun,
    name: str,
    model: nn.Module,
    backbone: nn.Module,
    iterate_losses: Callable[[range], Iterator[Tensor]],
    schedule: Schedule,
    progress_range: tuple[float, float] = (0, 1),
) -> None:
    """Train `model` with a linear warmup and decay, or continue from the checkpoint `name`.

    `iterate_losses` yields the loss of each step in its argument. `progress_range` is the part of the learning rate
    schedule that this call covers.
    """
    first_step, optimizers = 0, _make_optimizers(model, backbone)
    if checkpoint := run.load_checkpoint(name):
        first_step = _restore_state(checkpoint, model, optimizers)
    steps = range(first_step, schedule.step_count)
    losses, recent_losses, saved_at = iterate_losses(steps), [], time.monotonic()
    model.train()
    for step in steps:
        run.seed_torch(name, step)
        loss = next(losses)
        model.zero_grad()
        loss.backward()
        progress = progress_range[0] + (progress_range[1] - progress_range[0]) * (step + 0.5) / schedule.step_count
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = schedule.learning_rate * min(progress / WARMUP_FRACTION, 1 - progress)
            optimizer.step()
        recent_losses.append(loss.detach())
        is_last_step = step == steps[-1]
        if is_last_step or time.monotonic() - saved_at >= CHECKPOINT_INTERVAL_SECONDS:
            run.save_checkpoint(name, _collect_state(step + 1, model, [] if is_last_step else optimizers))
            saved_at = time.monotonic()
        if is_last_step or len(recent_losses) == REPORT_INTERVAL_STEPS:
            run.report(
                f"{name}: step {step + 1} of {schedule.step_count}, loss {torch.stack(recent_losses).mean():.3f}"
            )
            recent_losses.clear()
    model.zero_grad()
    model.eval()


def _make_optimizers(model: nn.Module, backbone: nn.Module) -> list[Optimizer]:
    """Use Muon for the dense convolutions of `backbone`, and AdamW for all other trainable parameters of `model`."""
    matrices = {parameter for parameter in backbone.parameters() if parameter.ndim == 4 and parameter.shape[1] > 1}
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    return [
        Muon([parameter for parameter in parameters if parameter in matrices]),
        AdamW([parameter for parameter in parameters if parameter not in matrices], fused=True),
    ]


def _collect_state(step_count: int, model: nn.Module, optimizers: list[Optimizer]) -> Tensors:
    state = {"step_count": torch.tensor(step_count)}
    state |= {f"model/{key}": tensor for key, tensor in model.state_dict().items()}
    for optimizer_index, optimizer in enumerate(optimizers):
        for parameter_index, tensors in optimizer.state_dict()["state"].items():
            state |= {f"{optimizer_index}/{parameter_index}/{key}": tensor for key, tensor in tensors.items()}
    return state


def _restore_state(state: Tensors, model: nn.Module, optimizers: list[Optimizer]) -> int:
    """Load the result of `_collect_state`, and return the number of completed steps."""
    model.load_state_dict({key: state[f"model/{key}"] for key in model.state_dict()})
    for optimizer_index, optimizer in enumerate(optimizers):
        optimizer_state = optimizer.state_dict()
        parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
        for path, tensor in state.items():
            if path.startswith(f"{optimizer_index}/"):
                _, parameter_index, key = path.split("/")
                parameter = parameters[int(parameter_index)]
                if tensor.shape == parameter.shape:  # Fused AdamW requires the parameter's memory format.
                    tensor = torch.empty_like(parameter).copy_(tensor)
                optimizer_state["state"].setdefault(int(parameter_index), {})[key] = tensor
        optimizer.load_state_dict(optimizer_state)
    return int(state["step_count"])
