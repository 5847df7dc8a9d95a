"""Makes glibc return freed memory to the system (about 40 MB after a calibration). No effect on other allocators."""

import ctypes
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8


def limit_malloc_arenas() -> None:
    """Call before any thread starts. The GIL already serializes most allocations."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def release_free_memory() -> None:
    if _GLIBC:
        _GLIBC.malloc_trim(0)
