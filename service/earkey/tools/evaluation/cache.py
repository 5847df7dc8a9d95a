"""Disk cache of extracted features. They are biometric data, so the directory has mode 700."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike, NDArray

from earkey import biometrics
from earkey.biometrics.codec import pack_arrays, unpack_arrays
from earkey.tools.evaluation.progress import print_notice

_CHECKSUM_BYTES = 32


def get_default_cache_directory() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "earkey" / "features"


class FeatureCache:
    """Entries are keyed by a hash of the uploads, the models and the code. `directory=None` disables the cache."""

    def __init__(self, directory: Path | None, model_hash: str) -> None:
        self._directory = directory
        # A change to the quality checks keeps `model_hash`, but changes which samples are usable.
        source_paths = sorted(Path(biometrics.__file__).parent.rglob("*.py"))
        self._version = _hash_parts([model_hash.encode(), *(path.read_bytes() for path in source_paths)])
        if directory is not None:
            try:
                directory.mkdir(mode=0o700, parents=True, exist_ok=True)
                directory.chmod(0o700)
            except OSError as error:
                self._disable(error)

    def get_or_compute(
        self, namespace: str, uploads: Sequence[bytes], compute: Callable[[], Mapping[str, ArrayLike]]
    ) -> dict[str, NDArray[Any]]:
        if self._directory is None:
            return unpack_arrays(pack_arrays(**compute()))
        path = self._directory / _hash_parts([self._version, namespace.encode(), *uploads]).hex()
        entry = path.read_bytes() if path.exists() else b""
        checksum, payload = entry[:_CHECKSUM_BYTES], entry[_CHECKSUM_BYTES:]
        if checksum != _hash_parts([payload]):  # Missing or corrupt.
            payload = pack_arrays(**compute())
            try:
                descriptor, temporary_path = tempfile.mkstemp(dir=self._directory)
                with os.fdopen(descriptor, "wb") as file:
                    file.write(_hash_parts([payload]) + payload)
                Path(temporary_path).replace(path)
            except OSError as error:
                self._disable(error)
        return unpack_arrays(payload)

    def _disable(self, error: OSError) -> None:
        print_notice(f"Continuing without the feature cache: cannot write to {self._directory} ({error.strerror}).")
        self._directory = None


def _hash_parts(parts: Sequence[bytes]) -> bytes:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).digest()
