"""ONNX export."""

import io
import tempfile
import warnings
from copy import deepcopy
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.quantization.quant_utils import add_pre_process_metadata
from torch import nn

from earkey.biometrics.ear.detection_head import TILE_SIZE
from earkey.biometrics.ear.geometry import Size
from earkey.biometrics.ear.models import INPUT_NAME, PRESENCE_METADATA_KEY
from earkey.tools.training.ear.networks import CROP_SIZE, DetectorNetwork, EmbedderNetwork

MIN_FLOAT16_TENSOR_SIZE = 4096


def export_detector(network: DetectorNetwork) -> bytes:
    return _serialize_model(_trace_network(network, TILE_SIZE, {0: "batch", 2: "height", 3: "width"}))


def export_embedder(network: EmbedderNetwork) -> bytes:
    model = _quantize_output_layer(_trace_network(network, CROP_SIZE, {0: "batch"}))
    model.metadata_props.add(key=PRESENCE_METADATA_KEY, value="1")
    return _serialize_model(model)


def _trace_network(network: nn.Module, size: Size, dynamic_axes: dict[int, str]) -> onnx.ModelProto:
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # The tracing exporter is deprecated; the new one needs onnxscript.
        torch.onnx.export(
            deepcopy(network).cpu().eval(),
            (torch.zeros(1, 1, size[1], size[0]),),
            buffer,
            input_names=[INPUT_NAME],
            dynamic_axes={INPUT_NAME: dynamic_axes},
            dynamo=False,
        )
    return onnx.load_from_string(buffer.getvalue())


def _quantize_output_layer(model: onnx.ModelProto) -> onnx.ModelProto:
    """A matrix-vector product is memory-bound, so int8 speeds it up. Convolutions lose accuracy in int8."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "model.onnx"
        add_pre_process_metadata(model)  # One MatMul needs no preprocessing, and the library would log a warning.
        # Without reduce_range, sums overflow on CPUs that lack VNNI.
        quantize_dynamic(model, path, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True)
        return onnx.load(path)


def _serialize_model(model: onnx.ModelProto) -> bytes:
    """Store large tensors as float16. onnxruntime converts them to float32 once, when it loads the model."""
    for tensor in model.graph.initializer:
        weights = onnx.numpy_helper.to_array(tensor)
        if weights.dtype == np.float32 and weights.size >= MIN_FLOAT16_TENSOR_SIZE:
            name = tensor.name
            tensor.CopyFrom(onnx.numpy_helper.from_array(weights.astype(np.float16), f"{name}.half"))
            model.graph.node.insert(0, onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))
    return model.SerializeToString()
