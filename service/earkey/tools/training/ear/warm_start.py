"""Initialization of a network from an exported ONNX file, for fine-tuning."""

from functools import partial
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from earkey.errors import EarkeyError


@torch.no_grad()
def load_onnx_weights(network: nn.Module, path: Path, images: Tensor) -> None:
    """Make the convolutions of `network` compute the same function as those in `path`.

    Export folds each batch normalization into its convolution. This separates them again, with statistics from
    `images`, a representative training batch.
    """
    graph = onnx.load(path).graph
    tensors = {
        tensor.name.removesuffix(".half"): torch.from_numpy(onnx.numpy_helper.to_array(tensor).astype(np.float32))
        for tensor in graph.initializer
    }
    parameters = [[tensors.get(name) for name in node.input[1:]] for node in graph.node if node.op_type == "Conv"]
    convolutions = [layer for layer in network.modules() if isinstance(layer, nn.Conv2d)]
    if [getattr(weight, "shape", None) for weight, *_ in parameters] != [layer.weight.shape for layer in convolutions]:
        raise EarkeyError("bad_ear_models", f"{path} does not have the layers that `earkey train ear` trains.")
    batch_norms = (layer for layer in network.modules() if isinstance(layer, nn.BatchNorm2d))
    hooks = []
    for convolution, (weight, bias) in zip(convolutions, parameters, strict=True):
        convolution.weight.copy_(weight)
        if convolution.bias is not None:
            convolution.bias.copy_(bias)
            continue
        # The effective learning rate depends on the weight norm, so restore the scale of a LeCun initialization.
        scale = convolution.weight.std() * convolution.weight[0].numel() ** 0.5
        convolution.weight /= scale
        hooks.append(next(batch_norms).register_forward_pre_hook(partial(_set_affine, scale, bias)))
    network.eval()(images)
    for hook in hooks:
        hook.remove()


def freeze_slow_weights(body: nn.Sequential) -> None:
    """Freeze the first stage and the 5x5 depthwise kernels: few weights, whose gradients take a third of a step."""
    body[:3].requires_grad_(False)
    for layer in body.modules():
        if getattr(layer, "kernel_size", None) == (5, 5):
            layer.requires_grad_(False)


def _set_affine(scale: Tensor, bias: Tensor, batch_norm: nn.BatchNorm2d, inputs: tuple[Tensor]) -> None:
    """Set `batch_norm` to the statistics of `inputs`, and to compute `scale * x + bias`."""
    variance, mean = torch.var_mean(inputs[0], (0, 2, 3))
    batch_norm.running_mean.copy_(mean)
    batch_norm.running_var.copy_(variance)
    batch_norm.weight.copy_(scale * (variance + batch_norm.eps).sqrt())
    batch_norm.bias.copy_(bias.to(mean.device) + scale * mean)
