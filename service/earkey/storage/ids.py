"""Row ids and bearer secrets."""

import hashlib
import secrets
import time

_TIME_DIGITS = 14


def generate_random_id() -> str:
    return secrets.token_hex(16)


def compute_id_prefix(timestamp: float) -> str:
    """Sorts before every ordered id generated at `timestamp` or later, and after those generated earlier."""
    return f"{min(max(0, int(timestamp * 1e6)), 16**_TIME_DIGITS - 1):0{_TIME_DIGITS}x}"


def generate_ordered_id() -> str:
    """Microseconds, then 72 random bits, so that one index serves lookup, pagination and time ranges."""
    return compute_id_prefix(time.time()) + secrets.token_hex(9)


def generate_secret(prefix: str) -> str:
    return prefix + secrets.token_urlsafe(32)


def hash_secret(secret: str) -> bytes:
    """A fast hash is sufficient for 256 random bits."""
    return hashlib.sha256(secret.encode()).digest()
