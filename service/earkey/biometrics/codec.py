"""Serialization of named arrays, without pickle and without the overhead of NumPy's zip container."""

import math
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson
from numpy.typing import ArrayLike, NDArray

type Features = NDArray[np.float32]
type Arrays = dict[str, NDArray[Any]]

_LENGTH = struct.Struct("<Q")
_ALIGNMENT = 8


def _pad(data: bytes) -> bytes:
    return data + b" " * (-len(data) % _ALIGNMENT)


def pack_arrays(**arrays: ArrayLike) -> bytes:
    """Write the index length, a JSON index of (name, dtype, shape), then each array's bytes, aligned to 8 bytes."""
    values = {name: np.asarray(array) for name, array in arrays.items()}
    if any(value.dtype.hasobject for value in values.values()):
        raise TypeError("Only arrays of numbers or text can be packed.")
    index = _pad(orjson.dumps([(name, value.dtype.str, value.shape) for name, value in values.items()]))
    return b"".join([_LENGTH.pack(len(index)), index, *(_pad(value.tobytes()) for value in values.values())])


def unpack_arrays(data: bytes) -> Arrays:
    """Return read-only views into `data`, without copying."""
    offset = _LENGTH.size + _LENGTH.unpack_from(data)[0]
    arrays = {}
    for name, dtype, shape in orjson.loads(data[_LENGTH.size : offset]):
        array = np.frombuffer(data, dtype, math.prod(shape), offset).reshape(shape)
        arrays[name] = array
        offset += array.nbytes + -array.nbytes % _ALIGNMENT
    return arrays


def pack_groups(record_format: str, groups: Mapping[str, Mapping[str, ArrayLike]]) -> bytes:
    """Write groups of arrays under the keys `group/name`. `record_format` names the record type and its version."""
    arrays = {f"{group}/{name}": array for group, members in groups.items() for name, array in members.items()}
    return pack_arrays(format=record_format.encode(), **arrays)


def unpack_groups(record_format: str, data: bytes) -> dict[str, Arrays]:
    """Raises ValueError if `data` was written with another `record_format`."""
    arrays = unpack_arrays(data)
    stored_format = arrays.pop("format", np.array(b"unversioned")).item().decode()
    if stored_format != record_format:
        raise ValueError(f"Expected a record of format {record_format}, found {stored_format}.")
    groups: dict[str, Arrays] = {}
    for key, array in arrays.items():
        group, name = key.split("/")
        groups.setdefault(group, {})[name] = array
    return groups
