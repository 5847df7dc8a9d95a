"""A phone's device key, for the benchmarks and the load test."""

import base64
import hashlib
from collections.abc import Sequence

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat


class DeviceKey:
    def __init__(self) -> None:
        self._private_key = ec.generate_private_key(ec.SECP256R1())
        der = self._private_key.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
        self.public_key = base64.b64encode(der).decode()

    def sign_parts(self, challenge_id: str, parts: Sequence[tuple[str, bytes]]) -> str:
        message = "\n".join([challenge_id, *(hashlib.sha256(content).hexdigest() for _, content in parts)])
        return base64.b64encode(self._private_key.sign(message.encode(), ec.ECDSA(hashes.SHA256()))).decode()
