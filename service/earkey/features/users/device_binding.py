"""Device keys: ECDSA P-256 public keys whose private halves stay on the phone."""

import base64
import hashlib
from collections.abc import Sequence
from contextlib import suppress

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature

from earkey.api.multipart import SAMPLE_PARTS, Upload
from earkey.errors import EarkeyError
from earkey.features.users import repository
from earkey.features.users.erasure_log import record_erasure
from earkey.features.users.repository import ProfileRecord
from earkey.storage.ids import generate_random_id
from earkey.storage.tenant_connection import TenantConnection
from earkey.telemetry import SIGNATURE_CHECKS

_REVOKED_KEY = b""  # The profile stays bound, and no signature verifies.
_RAW_SIGNATURE_BYTES = 64


def decode_device_key(encoded: str) -> bytes:
    """Returns the SubjectPublicKeyInfo DER."""
    with suppress(ValueError, UnsupportedAlgorithm):
        der = base64.b64decode(encoded)
        _load_public_key(der)
        return der
    detail = "`device_key` must be the base64 of a P-256 public key in SubjectPublicKeyInfo DER."
    raise EarkeyError("invalid_device_key", detail, part="device_key")


def compute_key_id(device_key: bytes | None) -> str | None:
    return None if device_key is None else hashlib.sha256(device_key).hexdigest()


def generate_binding_id(profile_id: str) -> str:
    return f"{profile_id}.{generate_random_id()}"


def revoke_binding(connection: TenantConnection, binding_id: str) -> bool:
    """Revoke a key that was replaced after the restored backup was made. False if the profile no longer has it."""
    owner = repository.find_profile_owner(connection, binding_id.partition(".")[0])
    for profile in owner.profiles if owner else ():
        if profile.device_binding_id == binding_id:
            repository.update_profile(connection, profile.id, device_key=_REVOKED_KEY, device_binding_id=None)
            record_erasure(connection, "device_key", binding_id)
            return True
    return False


def select_authorized_profiles(
    profiles: Sequence[ProfileRecord], challenge_id: str | None, upload: Upload, signature: str | None
) -> list[ProfileRecord]:
    """The unbound profiles, and those whose key signed the upload. Raises a 403 if there are none."""
    unbound = [profile for profile in profiles if profile.device_key is None]
    if len(unbound) == len(profiles) or (unbound and signature is None):
        return unbound
    if challenge_id is None:
        raise EarkeyError("challenge_required", "This profile is bound to a device. Verify it with a challenge token.")
    if signature is None:
        detail = "This profile is bound to a device. Send the `signature` of its device key."
        raise EarkeyError("signature_required", detail, part="signature")
    digests = (hashlib.sha256(content).hexdigest() for name, content in upload.parts if name in SAMPLE_PARTS)
    message = "\n".join([challenge_id, *digests]).encode()
    signed = [profile for profile in profiles if _is_signature_valid(profile.device_key, signature, message)]
    SIGNATURE_CHECKS.labels("valid" if signed else "invalid").inc()
    if not signed:
        detail = "`signature` is not the profile's device key's signature of this challenge and these parts."
        raise EarkeyError("invalid_signature", detail, part="signature")
    return signed + unbound


def _is_signature_valid(device_key: bytes | None, encoded_signature: str, message: bytes) -> bool:
    try:
        public_key, signature = _load_public_key(device_key or b""), base64.b64decode(encoded_signature)
    except ValueError:
        return False
    if len(signature) == _RAW_SIGNATURE_BYTES:  # r || s. A DER signature is this short with probability 2**-40.
        signature = encode_dss_signature(int.from_bytes(signature[:32]), int.from_bytes(signature[32:]))
    try:
        public_key.verify(signature, message, ec.ECDSA(hashes.SHA256()))
    except InvalidSignature:
        return False
    return True


def _load_public_key(der: bytes) -> ec.EllipticCurvePublicKey:
    key = serialization.load_der_public_key(der)
    if not isinstance(key, ec.EllipticCurvePublicKey) or not isinstance(key.curve, ec.SECP256R1):
        raise ValueError("not a P-256 key")
    return key
