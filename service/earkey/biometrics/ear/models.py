"""The ear detector and embedder, run by onnxruntime."""

import hashlib
import os
from pathlib import Path

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Read when onnxruntime is imported.

import cv2
import numpy as np
import onnxruntime

from earkey.biometrics.codec import Features
from earkey.biometrics.ear.detection_head import CHANNEL_COUNT, TILE_SIZE
from earkey.biometrics.ear.geometry import GrayImage, Size
from earkey.errors import EarkeyError

BUNDLED_MODEL_DIRECTORY = Path(__file__).with_name("weights")
LOCATOR_FILE = "locator.onnx"  # the detector
EMBEDDER_FILE = "embedder.onnx"
INPUT_NAME = "images"  # (batch, 1, height, width) gray levels from 0 to 255
PRESENCE_METADATA_KEY = "calibrated_presence"  # in the embedder's ONNX metadata; absent from models of release 0.1.0
_DIGEST_PREFIX = b"1"  # Prior files store the digest, so a change invalidates the model directories of all users.


class EarModels:
    """Thread-safe. Each call runs on the calling thread only."""

    def __init__(self, directory: Path | None = None) -> None:
        self.directory = directory = directory or BUNDLED_MODEL_DIRECTORY
        cv2.setNumThreads(1)
        digest = hashlib.sha256(_DIGEST_PREFIX)
        try:
            for name in (LOCATOR_FILE, EMBEDDER_FILE):
                with (directory / name).open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
            self._detector = open_network(directory / LOCATOR_FILE)
            self._embedder = open_network(directory / EMBEDDER_FILE)
            # Run both networks once, so that a wrong file fails at startup and not in a request.
            if len(self.run_detector(np.zeros(TILE_SIZE[::-1], np.uint8))) != CHANNEL_COUNT:
                raise ValueError(f"{LOCATOR_FILE} is not an ear detector")
            height, width = self._embedder.get_inputs()[0].shape[2:]
            if isinstance(width, str) or run_network(self._embedder, np.zeros((height, width), np.uint8)).ndim != 1:
                raise ValueError(f"{EMBEDDER_FILE} is not an ear embedder")
        except Exception as error:  # onnxruntime's exceptions have no other common base class.
            raise EarkeyError(
                "bad_ear_models",
                f"{directory} must contain the {LOCATOR_FILE} and {EMBEDDER_FILE} that `earkey train ear` writes: "
                f"{error}",
            ) from error
        self.crop_size: Size = width, height
        self.has_calibrated_presence = PRESENCE_METADATA_KEY in self._embedder.get_modelmeta().custom_metadata_map
        self.digest = digest.hexdigest()

    def run_detector(self, tile: GrayImage) -> Features:
        """Return cells of shape (CHANNEL_COUNT, rows, columns)."""
        return run_network(self._detector, tile)

    def embed(self, crop: GrayImage) -> tuple[Features, float]:
        """Return the unit-length embedding of a crop of `crop_size`, and the logit that the crop shows an ear."""
        output = run_network(self._embedder, crop)
        return output[:-1] / np.sqrt(output[:-1] @ output[:-1]), float(output[-1])


def open_network(model: Path | bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # The arena reserves megabytes for tensors of kilobytes.
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def run_network(session: onnxruntime.InferenceSession, image: GrayImage) -> Features:
    return session.run(None, {INPUT_NAME: image.astype(np.float32)[None, None]})[0][0]
