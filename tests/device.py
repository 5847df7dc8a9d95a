"""A phone's device key, signing as docs/api.md specifies."""

import base64
import hashlib

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from tests.tenant import make_headers, make_parts


def encode_public_key(private_key):
    der = private_key.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    return base64.b64encode(der).decode()


class Device:
    def __init__(self):
        self._private_key = ec.generate_private_key(ec.SECP256R1())
        self.public_key = encode_public_key(self._private_key)
        self.key_id = hashlib.sha256(base64.b64decode(self.public_key)).hexdigest()

    def sign_parts(self, challenge_id, parts, signature_format="der"):
        message = "\n".join([challenge_id, *(hashlib.sha256(content).hexdigest() for _, (_, content) in parts)])
        signature = self._private_key.sign(message.encode(), ec.ECDSA(hashes.SHA256()))
        if signature_format == "raw":
            signature = b"".join(number.to_bytes(32) for number in decode_dss_signature(signature))
        return base64.b64encode(signature).decode()

    def post_verify(self, tenant, parts=None, challenge=None, signature_format="der"):
        parts = tenant.make_probe() if parts is None else parts
        challenge = tenant.client.create_challenge("u1", "verify") if challenge is None else challenge
        body = parts + make_parts(signature=self.sign_parts(challenge.id, parts, signature_format))
        return tenant.http.post("/verify", files=body, headers=make_headers(challenge.token))
