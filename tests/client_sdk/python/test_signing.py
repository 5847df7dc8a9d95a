import base64
import email
from hashlib import sha256

import httpx

CURRENT_CHALLENGE = {
    "id": "c1",
    "status": "pending",
    "purpose": "verify",
    "mode": None,
    "tenant": "t",
    "display_name": "t",
    "description": None,
    "return_url": None,
    "expires_at": "2027-01-01T00:00:00Z",
    "expires_in": 60,
    "attempts_left": 3,
    "bind_device": False,
    "device_key_ids": [],
    "signature_required": True,
    "liveness": "report",
    "locked": False,
    "retry_after": None,
    "result": None,
}


def parse_parts(request):
    message = email.message_from_bytes(
        f"Content-Type: {request.headers['Content-Type']}\n\n".encode() + request.content
    )
    return [
        (part.get_param("name", header="Content-Disposition"), part.get_payload(decode=True))
        for part in message.get_payload()
    ]


def test_signature_covers_challenge_id_and_samples_in_order_sent(service):
    messages = []

    def sign(message):
        messages.append(message)
        return b"signature"

    service.queue(CURRENT_CHALLENGE, httpx.ReadTimeout("lost"), {"id": "v1", "decision": "accept"})
    assert service.call("verify", ear=[b"e1", b"e2"], gesture=b"{}", clip=b"clip", clip_times=[0, 1], signer=sign)
    signature, *samples = parse_parts(service.requests[-1])
    assert signature == ("signature", base64.b64encode(b"signature"))
    assert [name for name, _ in samples] == ["ear", "ear", "gesture", "clip", "clip_times"]
    assert messages == ["\n".join(["c1", *(sha256(content).hexdigest() for _, content in samples)]).encode()]


def test_device_key_is_sent_as_base64(service):
    service.queue(*[{"id": "e1", "skipped": []}] * 2)
    for device_key in (b"\x30\x59", "MFk="):
        service.call("enroll", device_key=device_key)
    assert [parse_parts(request) for request in service.requests] == [[("device_key", b"MFk=")]] * 2
