"""What an erasure removes, and what reaches the erasure log."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from earkey.storage import tables
from earkey.tools.demo.server import LocalServer
from tests.tenant import (
    GENUINE_SEED,
    Tenant,
    get_problem,
    make_gesture,
    make_headers,
    make_parts,
    make_photo,
    wait_until,
)

USER_TABLES = (
    tables.users,
    tables.profiles,
    tables.samples,
    tables.templates,
    tables.replay_hashes,
    tables.cohort_members,
    tables.challenges,
    tables.stored_responses,
)


def verify_through_challenge(tenant, seed=GENUINE_SEED, **fields):
    token = tenant.client.create_challenge("u1", "verify", **fields).token
    response = tenant.http.post(
        "/verify", files=tenant.make_probe(seed), headers=make_headers(token, Idempotency_Key="k")
    )
    assert response.status_code == 200, response.text


def list_logged_erasures(tenant):
    lines = [json.loads(line) for line in tenant.server.log_path.read_text().splitlines() if '"erasure"' in line]
    return {(line["kind"], line["id"]) for line in lines if line["tenant_id"] == tenant.id}


def test_erasure_leaves_only_redacted_audit_entries(tenant):
    tenant.enroll(profile="left-hand")
    tenant.client.recalibrate()
    verify_through_challenge(tenant, profile="left-hand")
    assert all(map(tenant.select_rows, USER_TABLES))
    assert "form-1" in str(tenant.select_rows(tables.audit))

    tenant.client.delete_user("u1")

    assert not any(map(tenant.select_rows, USER_TABLES))
    audit_text = " ".join(row.detail for row in tenant.select_rows(tables.audit))
    assert "form-1" not in audit_text and "left-hand" not in audit_text
    assert get_problem(tenant.post_verify()) == (404, "unknown_user")
    assert wait_until(lambda: tenant.client.get_calibration().evidence["profiles"] == 0)
    actions = [entry.action for entry in tenant.client.read_audit(user_id="u1").items]
    assert actions == ["verify.refused", "user.erase", "verify", "enroll"]
    assert [verification.profile for verification in tenant.client.list_verifications().items] == [""]


def test_profile_erasure_removes_its_name_and_consent_and_keeps_the_other_profile(tenant):
    tenant.enroll()
    tenant.client.enroll(
        "u1",
        profile="left-hand",
        consent="form-9",
        ears=[make_photo(2, index) for index in range(3)],
        gestures=[make_gesture(2, index) for index in range(3)],
    )
    verify_through_challenge(tenant, 2, profile="left-hand")

    tenant.client.delete_user("u1", profile="left-hand")

    stored = " ".join(
        str(value) for table in (*USER_TABLES, tables.audit) for row in tenant.select_rows(table) for value in row
    )
    assert "left-hand" not in stored and "form-9" not in stored
    assert tenant.client.read_audit(action="enroll").items[-1].detail["consent"] == "form-1"


def test_keep_user_refuses_to_erase_the_last_profile(tenant):
    tenant.enroll()
    response = tenant.http.delete("/users/u1", params={"profile": "default", "keep_user": True})
    assert get_problem(response) == (409, "last_profile")
    assert tenant.get_decision() == "accept"


def test_reused_user_id_shows_nothing_of_the_erased_user(tenant):
    tenant.enroll()
    verify_through_challenge(tenant, reference="payment-77")
    tenant.http.post("/verify", files=make_parts([b""], [b""], user_id="u1"))
    assert len(tenant.http.get("/users/u1/refusals").json()["items"]) == 1
    tenant.client.delete_user("u1")

    tenant.enroll(seed=2)

    assert [entry["action"] for entry in tenant.client.export_user("u1")["history"]] == ["user.export", "enroll"]
    assert tenant.client.list_verifications(user_id="u1").items == []
    assert tenant.http.get("/users/u1/refusals").json()["items"] == []


def test_challenge_created_during_an_erasure_does_not_survive_it(postgres, tmp_path):
    settings = postgres.create_database()
    with LocalServer(tmp_path, settings) as server, Tenant(server, "t") as tenant, ThreadPoolExecutor() as pool:
        tenant.enroll()
        with psycopg.connect(settings["EARKEY_DATABASE_URL"]) as blocker:
            blocker.execute("LOCK TABLE erasures")  # Pauses the erasure after it has deleted the user's challenges.
            erasure = pool.submit(tenant.http.delete, "/users/u1")
            wait_until(lambda: postgres.count_lock_waits(blocker))
            creation = pool.submit(tenant.http.post, "/challenges", json={"user_id": "u1", "purpose": "verify"})
            wait_until(lambda: creation.done() or erasure.done() or postgres.count_lock_waits(blocker) > 1)
        if erasure.result().status_code == 503:  # The lock timeout expired first, on a slow machine.
            tenant.client.delete_user("u1")
        creation.result()
        assert not tenant.select_rows(tables.users) and not tenant.select_rows(tables.challenges)


def test_added_sample_can_be_erased_and_enrolled_sample_cannot(tenant):
    tenant.enroll()
    tenant.enroll("u2", 2)
    tenant.disable_stateful_checks()
    probe = make_parts([make_photo(GENUINE_SEED, 50)], [make_gesture(GENUINE_SEED, 50)], user_id="u1")
    scores_before = tenant.http.post("/verify", files=probe).json()["scores"]
    tenant.client.enroll("u1", mode="add", gestures=[make_gesture(GENUINE_SEED, 50)])
    tenant.client.recalibrate()
    assert tenant.http.post("/verify", files=probe).json()["scores"]["gesture"] != scores_before["gesture"]
    enrolled, *_, added = tenant.client.get_user("u1").profiles[0].samples

    assert get_problem(tenant.http.delete(f"/users/u1/samples/{enrolled.id}")) == (409, "enrolled_sample")
    assert get_problem(tenant.http.delete(f"/users/u2/samples/{added.id}")) == (404, "unknown_sample")
    tenant.client.delete_sample("u1", added.id)

    tenant.client.recalibrate()
    scores_after = tenant.http.post("/verify", files=probe).json()["scores"]
    assert scores_after["gesture"] == scores_before["gesture"]
    assert scores_after["ear"] == pytest.approx(scores_before["ear"], abs=0.2)  # Now embedded from the stored JPEGs.
    assert ("sample", added.id) in list_logged_erasures(tenant)


def test_evicted_samples_reach_the_erasure_log(tenant):
    tenant.enroll()
    tenant.client.enroll("u1", mode="add", gestures=[make_gesture(GENUINE_SEED, index) for index in range(100, 110)])
    oldest = tenant.client.get_user("u1").profiles[0].samples[10]
    tenant.client.enroll("u1", mode="add", gestures=[make_gesture(GENUINE_SEED, 110)])
    assert list_logged_erasures(tenant) == {("sample", oldest.id)}


def test_tenant_deletion_reaches_the_service_log(tenant):
    assert tenant.server.run_command("tenant", "delete", tenant.id, "--yes").returncode == 0
    assert wait_until(lambda: list_logged_erasures(tenant)) == {("tenant", tenant.id)}


def test_erasure_that_its_writer_did_not_log_is_logged_later(tenant):
    entry = {"id": tenant.id[::-1], "kind": "user", "erased_at": time.time() - 60, "log_pending": True}
    with tenant.database.write(tenant.id) as connection:
        connection.insert_rows(tables.erasures, [entry])
    assert wait_until(lambda: list_logged_erasures(tenant)) == {("user", entry["id"])}
    wait_until(lambda: not tenant.select_rows(tables.erasures)[0].log_pending)
