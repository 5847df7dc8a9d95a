"""Derived data that no longer decrypts is rebuilt from the samples, and one user's damage affects no other."""

import pytest

from earkey.storage import tables
from earkey.tools.demo.server import LocalServer
from tests.tenant import GENUINE_SEED, IMPOSTOR_SEED, Tenant, get_problem, make_gesture, make_photo, wait_until


def get_profile_id(tenant, user_id):
    user_pk = next(user.id for user in tenant.select_rows(tables.users) if user.user_id == user_id)
    return next(
        row.id for row in tenant.select_rows(tables.profiles) if row._mapping[tables.profiles.c.user_pk] == user_pk
    )


def update_profile_rows(tenant, table, user_id, **values):
    statement = table.update().where(table.c.profile_id == get_profile_id(tenant, user_id)).values(values)
    with tenant.database.backend.begin() as connection:
        assert connection.execute(statement).rowcount


@pytest.fixture
def calibrated(tenant):
    tenant.enroll(), tenant.enroll("u2", 2)
    tenant.client.recalibrate()
    return tenant


@pytest.mark.parametrize("table", [tables.cohort_members, tables.calibrations], ids=lambda table: table.name)
def test_damaged_calibration_row_is_rebuilt(calibrated, other_replica, table):
    damaged_id = calibrated.client.get_calibration().generation
    if table is tables.calibrations:
        calibrated.update_rows(table, ciphertext=b"damaged")
    else:
        update_profile_rows(calibrated, table, "u2", ciphertext=b"damaged")
    calibrated.http.base_url = other_replica.url  # It has not cached the calibration.

    assert (calibrated.get_decision(), calibrated.get_decision(IMPOSTOR_SEED)) == ("accept", "reject")

    wait_until(
        lambda: (state := calibrated.client.get_calibration()).generation != damaged_id and not state.rebuild_due
    )
    assert calibrated.client.get_calibration().evidence["profiles"] == 2


def test_damaged_samples_of_one_user_do_not_stop_a_calibration(calibrated):
    update_profile_rows(calibrated, tables.samples, "u2", ciphertext=bytes(100))
    calibrated.update_rows(tables.templates, ciphertext=b"")
    assert calibrated.client.recalibrate().evidence["profiles"] == 1
    assert calibrated.get_decision() == "accept"


def test_template_of_another_user_does_not_decrypt_and_is_rebuilt(calibrated):
    profile_id = get_profile_id(calibrated, "u2")
    foreign = next(row for row in calibrated.select_rows(tables.templates) if row.profile_id == profile_id)
    update_profile_rows(calibrated, tables.templates, "u1", ciphertext=foreign._mapping[tables.templates.c.ciphertext])

    assert (calibrated.get_decision(2), calibrated.get_decision(GENUINE_SEED)) == ("reject", "accept")


def test_data_key_of_another_user_does_not_unwrap(calibrated):
    foreign = next(user for user in calibrated.select_rows(tables.users) if user.user_id == "u2")
    calibrated.update_rows(tables.users, wrapped_key=foreign.wrapped_key)

    assert get_problem(calibrated.post_verify(2, "u1")) == (500, "internal_error")
    assert calibrated.get_decision(2, "u2") == "accept"
    calibrated.client.delete_user("u1")


def test_damaged_replay_history_is_rebuilt_from_the_samples(calibrated):
    calibrated.update_rows(tables.replay_hashes, ciphertext=b"damaged")
    assert calibrated.get_decision() == "accept"
    for ear_index, gesture_index in [(0, 50), (50, 0)]:
        ear, gesture = make_photo(GENUINE_SEED, ear_index), make_gesture(GENUINE_SEED, gesture_index)
        assert "replay" in calibrated.client.verify("u1", ear=ear, gesture=gesture).reasons


def test_master_key_rotation_names_a_damaged_data_key_and_resumes_without_it(tmp_path):
    with LocalServer(tmp_path) as server, Tenant(server, "t") as tenant:
        tenant.enroll()
        tenant.update_rows(tables.users, wrapped_key=b"damaged")
        result = server.run_command("key", "rotate-master")
        assert result.returncode == 2 and "user 'u1'" in result.stderr
        tenant.client.delete_user("u1")
        assert server.run_command("key", "rotate-master").returncode == 0
