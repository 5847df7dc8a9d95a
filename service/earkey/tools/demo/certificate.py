"""A self-signed certificate for the phone demo: browsers allow camera and sensor access only over HTTPS."""

from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from earkey.errors import EarkeyError

_VALIDITY = timedelta(days=30)
_CLOCK_SKEW = timedelta(days=1)


def write_certificate(path: Path, host: str) -> str:
    """Write the certificate and its private key, and return its SHA-256 fingerprint. iOS requires both extensions."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "Earkey demo")])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - _CLOCK_SKEW)
        .not_valid_after(now + _VALIDITY)
        .add_extension(x509.SubjectAlternativeName([_build_subject_name(host)]), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    private_key_pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    path.touch(mode=0o600)
    path.write_bytes(certificate.public_bytes(Encoding.PEM) + private_key_pem)
    return certificate.fingerprint(hashes.SHA256()).hex().upper()


def _build_subject_name(host: str) -> x509.GeneralName:
    try:
        address = ip_address(host)
    except ValueError:
        if host.isascii():
            return x509.DNSName(host)
    else:
        if not address.is_unspecified:
            return x509.IPAddress(address)
    raise EarkeyError("invalid_host", f"A phone cannot open {host}. Give this computer's address on its network.")
