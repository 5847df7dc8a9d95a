"""AES-256-GCM. The associated data binds each ciphertext to its owner and its row."""

import os

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

KEY_BYTES = 32
_NONCE_BYTES = 12


class Key:
    """`owner` is a tenant id, then a user's primary key. `owner` and `context` are part of the storage format."""

    def __init__(self, secret: bytes, *owner: str) -> None:
        self._cipher = AESGCM(secret)
        self._owner = owner

    def encrypt(self, plaintext: bytes, *context: object) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, plaintext, self._build_associated_data(context))

    def decrypt(self, ciphertext: bytes, *context: object) -> bytes:
        """Raises InvalidTag if `ciphertext` is damaged, or was encrypted for another owner or `context`."""
        view = memoryview(ciphertext)
        nonce = bytes(view[:_NONCE_BYTES]).ljust(_NONCE_BYTES)  # A truncated value also raises InvalidTag.
        return self._cipher.decrypt(nonce, view[_NONCE_BYTES:], self._build_associated_data(context))

    def _build_associated_data(self, context: tuple[object, ...]) -> bytes:
        return "\0".join(map(str, self._owner + context)).encode()
