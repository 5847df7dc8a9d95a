import pytest

from earkey.errors import EarkeyError
from tests.tenant import GENUINE_SEED, IMPOSTOR_SEED, make_gesture, make_parts


def test_get_unlock_refusals_and_export(sqlite_tenant, invoke_json):
    sqlite_tenant.client.update_policy(lock_after=1)
    sqlite_tenant.enroll()
    sqlite_tenant.http.post("/verify", files=make_parts([], [make_gesture(GENUINE_SEED, 9)], user_id="u1"))
    sqlite_tenant.get_decision(IMPOSTOR_SEED)
    assert [(user["user_id"], user["locked"]) for user in invoke_json("user", "list")] == [("u1", True)]
    assert invoke_json("user", "unlock", "u1")["locked"] is False
    assert [refusal["purpose"] for refusal in invoke_json("user", "refusals", "u1")] == ["verify"]
    assert len(invoke_json("user", "export", "u1")["samples"]) == 10


def test_delete_sample_profile_and_user(sqlite_tenant, invoke, invoke_json, write_samples):
    def get_added_ids():
        (profile,) = invoke_json("user", "get", "u1")["profiles"]
        return [sample["id"] for sample in profile["samples"] if sample["origin"] == "added"]

    sqlite_tenant.enroll()
    invoke("enroll", "u1", "--mode=add", *write_samples(GENUINE_SEED, 9))
    deleted_id, kept_id = get_added_ids()
    invoke("user", "delete-sample", "u1", deleted_id)
    assert get_added_ids() == [kept_id] and kept_id in invoke("user", "get", "u1").stdout

    with pytest.raises(EarkeyError, match="last_profile"):
        invoke("user", "delete", "u1", "--profile=default", "--yes")
    assert invoke("user", "delete", "u1", input="n\n").exit_code != 0
    assert invoke_json("user", "list")
    invoke("user", "delete", "u1", "--yes")
    assert invoke_json("user", "list") == []
