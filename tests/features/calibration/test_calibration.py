import shutil
import time
from importlib.resources import files

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earkey.biometrics.ear.models import EarModels
from earkey.biometrics.matching import MAX_COHORT_SIZE
from earkey.features.calibration.schedule import compute_due_count
from earkey.storage import tables
from earkey.tools.demo.server import LocalServer
from tests.tenant import GENUINE_SEED, IMPOSTOR_SEED, Tenant, make_gesture, make_headers, make_photo, wait_until


def wait_for_calibration(client, profile_count):
    def get_if_current():
        calibration = client.get_calibration()
        return not calibration.rebuild_due and calibration.evidence["profiles"] == profile_count and calibration

    return wait_until(get_if_current)


def test_calibration_is_rebuilt_after_enrollment_erasure_and_an_engine_change(tenant):
    for seed in (1, 2, 3):
        tenant.enroll(f"u{seed}", seed)
    with_three_users = wait_for_calibration(tenant.client, 3)
    tenant.client.delete_user("u3")
    assert tenant.get_decision() == "accept"
    assert wait_for_calibration(tenant.client, 2).generation != with_three_users.generation
    tenant.client.update_policy(engine="paper")
    assert tenant.get_decision(IMPOSTOR_SEED) == "reject"
    paper = wait_for_calibration(tenant.client, 2)
    assert paper.engine == "paper" and tenant.post_verify().json()["generation"] == paper.generation
    assert len(tenant.select_rows(tables.calibrations)) == 1


@settings(derandomize=True)
@given(st.integers(MAX_COHORT_SIZE, 10**8))
def test_build_count_is_logarithmic_in_the_user_count(users):
    builds, enrolled = 0, 0
    while enrolled < users:
        builds, enrolled = builds + 1, compute_due_count(enrolled, enrolled)
    assert builds < 40 + users.bit_length()


def test_build_waits_for_a_lease_until_it_expires(tenant):
    tenant.enroll()
    before = wait_for_calibration(tenant.client, 1)
    tenant.update_rows(tables.calibration_pointers, lease_holder="dead", lease_until=time.time() + 1000)
    tenant.enroll("u2", 2)
    time.sleep(2)
    assert tenant.post_verify(2, "u2").json()["generation"] == before.generation
    tenant.update_rows(tables.calibration_pointers, lease_until=time.time())
    wait_for_calibration(tenant.client, 2)


def test_missing_template_is_rebuilt_from_the_samples(tenant):
    tenant.enroll(), tenant.enroll("u2", 2)
    tenant.disable_stateful_checks()
    probe = tenant.make_probe(user_id="u1")
    before = tenant.http.post("/verify", files=probe).json()["scores"]
    tenant.update_rows(tables.templates, revision=0)
    after = tenant.http.post("/verify", files=probe).json()["scores"]
    # The ears are embedded again from their stored JPEG form.
    assert (after["gesture"], after["ear"]) == (before["gesture"], pytest.approx(before["ear"], abs=0.5))
    assert sorted(template.revision for template in tenant.select_rows(tables.templates)) == [0, 1]


def test_template_of_an_earlier_calibration_is_renormalized_without_reading_samples(tenant):
    tenant.enroll()
    tenant.disable_stateful_checks()
    (stale,) = tenant.select_rows(tables.templates)
    for seed in range(2, 6):
        tenant.enroll(f"u{seed}", seed)
    active = wait_for_calibration(tenant.client, 5)
    tenant.update_rows(tables.templates, calibration_id=stale.calibration_id, ciphertext=stale.ciphertext)
    tenant.update_rows(tables.samples, ciphertext=bytes(64))
    assert (tenant.get_decision(), tenant.get_decision(IMPOSTOR_SEED)) == ("accept", "reject")
    assert [template.calibration_id for template in tenant.select_rows(tables.templates)].count(active.generation) == 1


@pytest.fixture
def other_models(tmp_path):
    """The bundled networks with an extra ONNX field each, which changes only the model hash."""
    directory = shutil.copytree(files("earkey.biometrics.ear") / "weights", tmp_path / "models")
    for model in directory.glob("*.onnx"):
        model.write_bytes(model.read_bytes() + b"\x32\x05other")
    for prior in directory.glob("*.json"):
        prior.write_text(prior.read_text().replace(EarModels().digest, EarModels(directory).digest))
    return directory


def test_replicas_with_different_models_keep_separate_calibrations_without_reenrollment(
    create_settings, tmp_path, other_models
):
    shared = create_settings()
    with LocalServer(tmp_path, shared) as old, Tenant(old, "t") as tenant:
        tenant.enroll(), tenant.enroll("u2", 2)
        first = wait_for_calibration(tenant.client, 2)
        with LocalServer(tmp_path, shared | {"EARKEY_MODEL_DIR": str(other_models)}) as new:
            with type(tenant.client)(new.url, tenant.key, trust_env=False) as client:
                assert client.verify(
                    "u1", ear=make_photo(GENUINE_SEED, 50), gesture=make_gesture(GENUINE_SEED, 50)
                ).accepted
                second = wait_for_calibration(client, 2)
            assert second.model_hash != first.model_hash
            for url, generation in [(old.url, first), (new.url, second)] * 2:
                response = tenant.http.post(
                    f"{url}/verify", files=tenant.make_probe(user_id="u1"), headers=make_headers(tenant.key)
                )
                assert (response.json()["decision"], response.json()["generation"]) == ("accept", generation.generation)
