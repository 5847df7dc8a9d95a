"""Device binding: the encoding of the public key, and the signature over a challenge and its samples."""

import base64
import hashlib
from collections.abc import Callable

from earkey_client._samples import Part

# Takes the message, and returns its ECDSA P-256 SHA-256 signature, as DER or as raw r||s.
type Signer = Callable[[bytes], bytes]


def encode_device_key(device_key: bytes | str | None) -> str | None:
    return base64.b64encode(device_key).decode() if isinstance(device_key, bytes) else device_key


def sign_samples(signer: Signer, challenge_id: str, samples: list[Part]) -> str:
    """Return the base64 signature of `challenge_id` and the SHA-256 of each part, in the order sent."""
    digests = [hashlib.sha256(content).hexdigest() for _, (_, content) in samples]
    return base64.b64encode(signer("\n".join([challenge_id, *digests]).encode())).decode()
