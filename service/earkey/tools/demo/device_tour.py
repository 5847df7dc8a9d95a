"""The steps of `earkey demo` that show device binding and the liveness check, with a simulated phone."""

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from earkey.tools.demo.output import print_outcome, print_verification, terminal
from earkey.tools.demo.server import LocalServer
from earkey.tools.demo.tour import CONSENT, ENROLLED_SAMPLE_COUNT, SUBJECT_COUNT
from earkey.tools.synthetic import SyntheticSubject
from earkey_client import Client, Forbidden

_SUBJECT = SyntheticSubject(SUBJECT_COUNT + 2)
_USER_ID = f"person-{_SUBJECT.seed}"


def show_device_checks(server: LocalServer, backend: Client) -> None:
    device_key, other_key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    indices = range(ENROLLED_SAMPLE_COUNT)
    challenge = backend.create_challenge(_USER_ID, "enroll", consent=CONSENT, bind_device=True)
    with server.create_client(challenge.token) as phone:
        phone.enroll(
            ears=map(_SUBJECT.make_photo, indices),
            gestures=map(_SUBJECT.make_gesture, indices),
            device_key=device_key.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo),
        )
    terminal.print(
        "\nEnrolled another user with a device key. These challenges also require liveness:\n"
        "a video clip whose motion matches the gyroscope. All three attempts have the user's own ear and gesture."
    )
    index = ENROLLED_SAMPLE_COUNT
    _show_attempt(server, backend, "own phone", device_key, sample_index=index, clip_index=index)
    _show_attempt(server, backend, "other phone", other_key, sample_index=index + 1, clip_index=index + 1)
    _show_attempt(server, backend, "old video", device_key, sample_index=index + 2, clip_index=index)


def _show_attempt(
    server: LocalServer,
    backend: Client,
    label: str,
    key: ec.EllipticCurvePrivateKey,
    *,
    sample_index: int,
    clip_index: int,
) -> None:
    challenge = backend.create_challenge(_USER_ID, "verify", liveness="require")
    video = _SUBJECT.make_capture(clip_index)
    try:
        with server.create_client(challenge.token) as phone:
            phone.verify(
                ear=_SUBJECT.make_photo(sample_index),
                gesture=_SUBJECT.make_gesture(sample_index),
                clip=video.clip,
                clip_times=video.clip_times,
                signer=lambda message: key.sign(message, ec.ECDSA(hashes.SHA256())),
            )
    except Forbidden as error:
        print_outcome(label, f"[bold red]refused[/] before matching: {error.code}")
        backend.cancel_challenge(challenge.id)
    else:
        verification = backend.get_challenge(challenge.id).verification
        assert verification is not None
        print_verification(label, verification)
