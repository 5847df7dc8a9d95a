from tests.tenant import GENUINE_SEED, IMPOSTOR_SEED


def test_get_exits_with_zero_only_on_success(invoke, invoke_json, write_samples):
    enrollment = invoke_json("challenge", "create", "u1", "--purpose=enroll", "--consent=c")
    invoke("enroll", *write_samples(GENUINE_SEED, *range(5)), api_key=enrollment["token"])
    accepted, rejected, pending, cancelled = (invoke_json("challenge", "create", "u1") for _ in range(4))
    for challenge, seed in ((accepted, GENUINE_SEED), (rejected, IMPOSTOR_SEED)):
        invoke("verify", *write_samples(seed, 9), api_key=challenge["token"])
    assert invoke_json("challenge", "cancel", cancelled["id"])["status"] == "cancelled"
    challenges = (enrollment, accepted, rejected, pending, cancelled)
    exit_codes = [invoke("challenge", "get", challenge["id"], "--wait=1").exit_code for challenge in challenges]
    assert exit_codes == [0, 0, 1, 1, 1]


def test_create_passes_options(sqlite_tenant, invoke_json):
    sqlite_tenant.enroll()
    sqlite_tenant.client.update_policy(allowed_return_urls=["shop://done"])
    expected = {
        "reference": "payment-1",
        "description": "Pay 40 EUR",
        "return_url": "shop://done",
        "ttl_seconds": 45,
        "target_fmr": 1e-4,
        "min_ear_score": 1.5,
        "min_gesture_score": 1.25,
        "liveness": "require",
    }
    options = [f"--{name.replace('_', '-')}={value}" for name, value in expected.items()]
    issued = invoke_json("challenge", "create", "u1", "--any-profile", *options)
    assert invoke_json("challenge", "get", issued["id"]).items() >= (expected | {"any_profile": True}).items()
