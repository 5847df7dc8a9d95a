import hashlib
import shutil

import cv2
import numpy as np
import pytest

from earkey.biometrics.ear.acquisition import read_ear
from earkey.biometrics.ear.models import (
    BUNDLED_MODEL_DIRECTORY,
    EMBEDDER_FILE,
    LOCATOR_FILE,
    PRESENCE_METADATA_KEY,
    EarModels,
)
from earkey.errors import EarkeyError
from tests.biometrics.ear.images import encode_png

MODEL_FILES = (LOCATOR_FILE, EMBEDDER_FILE)


def test_digest_depends_on_file_contents_and_not_on_directory(ear_models, tmp_path):
    shutil.copytree(BUNDLED_MODEL_DIRECTORY, tmp_path, dirs_exist_ok=True)
    assert EarModels(tmp_path).digest == ear_models.digest
    with (tmp_path / EMBEDDER_FILE).open("ab") as file:
        file.write(b"\x32\x01x")  # ONNX's doc_string field
    assert EarModels(tmp_path).digest != ear_models.digest


@pytest.mark.parametrize("content", [None, b"not a model", BUNDLED_MODEL_DIRECTORY / LOCATOR_FILE])
def test_missing_or_invalid_embedder_fails_on_load(tmp_path, content):
    shutil.copy(BUNDLED_MODEL_DIRECTORY / LOCATOR_FILE, tmp_path)
    if content:
        (tmp_path / EMBEDDER_FILE).write_bytes(content if isinstance(content, bytes) else content.read_bytes())
    with pytest.raises(EarkeyError, match="earkey train ear"):
        EarModels(tmp_path)


def test_models_of_release_0_1_keep_their_digest_and_unattenuated_embeddings(tmp_path):
    """Their prior files store the digest, and their ONNX metadata lacks PRESENCE_METADATA_KEY."""
    key = PRESENCE_METADATA_KEY.encode()
    contents = [(BUNDLED_MODEL_DIRECTORY / name).read_bytes().replace(key, key.upper()) for name in MODEL_FILES]
    for name, content in zip(MODEL_FILES, contents, strict=True):
        (tmp_path / name).write_bytes(content)
    models = EarModels(tmp_path)
    file_digests = b"".join(hashlib.sha256(content).digest() for content in contents)
    assert models.digest == hashlib.sha256(b"1" + file_digests).hexdigest()
    lamp = cv2.circle(np.full((640, 480), 90, np.uint8), (240, 300), 110, 255, cv2.FILLED)
    ear = read_ear(models, encode_png(lamp), checked=False)
    assert np.array_equal(ear.embedding, models.embed(ear.crop)[0])
