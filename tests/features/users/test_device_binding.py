import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519

from earkey.storage import tables
from tests.device import Device, encode_public_key
from tests.tenant import GENUINE_SEED, IMPOSTOR_SEED, get_problem, make_enrollment_parts, make_headers, make_parts

DEVICE, OTHER_DEVICE = Device(), Device()


@pytest.fixture
def bound_tenant(tenant):
    assert tenant.enroll(device_key=DEVICE.public_key)["device_bound"]
    return tenant


@pytest.mark.parametrize("signature_format", ["der", "raw"])
def test_signed_attempt_is_accepted(bound_tenant, signature_format):
    response = DEVICE.post_verify(bound_tenant, signature_format=signature_format)
    assert response.json()["decision"] == "accept"
    assert bound_tenant.client.list_verifications().items[0].device_bound


def test_signature_covers_parts_in_the_order_sent(bound_tenant):
    parts = bound_tenant.make_probe()[::-1]
    assert DEVICE.post_verify(bound_tenant, parts).json()["decision"] == "accept"


def test_unsigned_or_wrongly_signed_attempts_never_reach_the_matcher(bound_tenant):
    tenant = bound_tenant
    tenant.client.update_policy(lock_after=1)
    challenge, other_challenge = (tenant.client.create_challenge("u1", "verify") for _ in range(2))
    parts = tenant.make_probe()

    def post(parts, signature):
        body = parts + make_parts(signature=signature)
        return get_problem(tenant.http.post("/verify", files=body, headers=make_headers(challenge.token)))

    assert get_problem(tenant.post_verify()) == (403, "challenge_required")
    assert post(parts, "") == (403, "signature_required")
    for signature in (
        OTHER_DEVICE.sign_parts(challenge.id, parts),
        DEVICE.sign_parts(other_challenge.id, parts),
        DEVICE.sign_parts(challenge.id, tenant.make_probe(IMPOSTOR_SEED)),
        DEVICE.sign_parts(challenge.id, parts[::-1]),
        "not base64 é",
        "A" * 86 + "==",
    ):
        assert post(parts, signature) == (403, "invalid_signature")
    assert post(make_parts([b""], [b""]), "AAAA") == (403, "invalid_signature")

    assert tenant.client.get_user("u1").failures == 0 and not tenant.client.list_verifications().items
    assert DEVICE.post_verify(tenant, parts, challenge).json()["decision"] == "accept"


@pytest.mark.parametrize("mode", ["add", "replace"])
def test_new_phone_takes_over_with_a_new_key(bound_tenant, mode):
    def enroll(indices, **fields):
        parts = make_enrollment_parts(GENUINE_SEED, indices, user_id="u1", mode=mode, **fields)
        assert bound_tenant.http.post("/enroll", files=parts).json()["device_bound"]

    enroll(range(100, 105))
    assert DEVICE.post_verify(bound_tenant).status_code == 200
    enroll(range(105, 110), device_key=OTHER_DEVICE.public_key)
    assert get_problem(DEVICE.post_verify(bound_tenant)) == (403, "invalid_signature")
    assert OTHER_DEVICE.post_verify(bound_tenant).json()["decision"] == "accept"


def test_any_profile_matches_a_bound_profile_only_with_its_signature(bound_tenant):
    bound_tenant.enroll(seed=2, profile="tablet")
    unsigned = bound_tenant.post_verify(any_profile="true").json()
    assert (unsigned["decision"], unsigned["profile"], unsigned["device_bound"]) == ("reject", "tablet", False)

    challenge = bound_tenant.client.create_challenge("u1", "verify", any_profile=True)
    assert DEVICE.post_verify(bound_tenant, challenge=challenge).status_code == 200
    result = bound_tenant.client.get_challenge(challenge.id).verification
    assert (result.profile, result.device_bound) == ("default", True)


def test_bind_device_challenge_requires_a_key_and_the_token_learns_its_id(tenant):
    headers = make_headers(tenant.client.create_challenge("u1", "enroll", consent="c", bind_device=True).token)
    assert get_problem(tenant.http.post("/enroll", files=make_enrollment_parts(), headers=headers)) == (
        422,
        "missing_part",
    )
    parts = make_enrollment_parts(device_key=DEVICE.public_key)
    assert tenant.http.post("/enroll", files=parts, headers=headers).status_code == 201

    headers = make_headers(tenant.client.create_challenge("u1", "verify").token)
    current = tenant.http.get("/challenges/current", headers=headers).json()
    assert (current["signature_required"], current["device_key_ids"]) == (True, [DEVICE.key_id])
    assert tenant.client.get_user("u1").profiles[0].device_key_id == DEVICE.key_id


@pytest.mark.parametrize(
    "device_key",
    [
        "",
        "é",
        DEVICE.public_key[:-8],
        encode_public_key(ec.generate_private_key(ec.SECP384R1())),
        encode_public_key(ed25519.Ed25519PrivateKey.generate()),
    ],
    ids=["empty", "not-base64", "truncated", "p384", "ed25519"],
)
def test_invalid_device_key_is_refused(sqlite_tenant, device_key):
    parts = make_enrollment_parts(user_id="u1", consent="c", device_key=device_key)
    assert get_problem(sqlite_tenant.http.post("/enroll", files=parts)) == (422, "invalid_device_key")
    assert not sqlite_tenant.select_rows(tables.users)
