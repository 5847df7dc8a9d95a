"""Backup, restore, and applying the erasure log afterwards, as docs/operations.md describes them."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from earkey.tools.demo.server import LocalServer
from tests.device import Device
from tests.tenant import GENUINE_SEED, Tenant, get_problem, make_enrollment_parts


@pytest.fixture
def source(create_settings, tmp_path):
    with LocalServer(tmp_path / "source", create_settings()) as server, Tenant(server, "t") as tenant:
        yield tenant


@pytest.fixture
def create_restored_server(source, request, tmp_path):
    def create():
        environment, directory = source.server.environment, tmp_path / "restored"
        if url := environment.get("EARKEY_DATABASE_URL"):
            postgres = request.getfixturevalue("postgres")
            settings = postgres.create_database() | {"EARKEY_MASTER_KEY": environment["EARKEY_MASTER_KEY"]}
            dump = postgres.run("pg_dump", "--format=custom", url).stdout
            postgres.run("pg_restore", "--no-owner", "--dbname", settings["EARKEY_DATABASE_URL"], input=dump)
            return LocalServer(directory, settings)
        copy_sqlite_database(tmp_path / "source/data", directory / "data")
        return LocalServer(directory)

    return create


def copy_sqlite_database(source_directory, output_directory):
    output_directory.mkdir(parents=True)
    with closing(sqlite3.connect(source_directory / "earkey.db")) as database:
        database.execute("VACUUM INTO ?", [str(output_directory / "earkey.db")])
    shutil.copy(source_directory / "master.key", output_directory)


def test_restored_backup_scores_equally_and_later_erasures_apply(source, create_restored_server, tmp_path):
    for user_id, seed, profile in [
        ("u1", 1, "default"),
        ("exported", 2, "default"),
        ("logged", 3, "default"),
        ("u1", 4, "tablet"),
    ]:
        source.enroll(user_id, seed, profile=profile)
    source.disable_stateful_checks()
    probe = source.make_probe(user_id="u1")
    scores = source.http.post("/verify", files=probe).json()["scores"]
    restored = create_restored_server()

    source.client.delete_user("exported")
    (export := tmp_path / "erasures.jsonl").write_text(source.server.run_command("erasures", "export").stdout)
    source.client.delete_user("logged"), source.client.delete_user("u1", profile="tablet")

    with restored:
        source.http.base_url = restored.url
        assert source.http.post("/verify", files=probe).json()["scores"] == scores
        assert "applied 1" in restored.run_command("erasures", "apply", export).stdout
        assert (
            "Read 3 erasures and applied 2" in restored.run_command("erasures", "apply", source.server.log_path).stdout
        )
        assert [user["user_id"] for user in source.http.get("/users").json()["items"]] == ["u1"]
        assert len(source.http.get("/users/u1").json()["profiles"]) == 1


def test_replaced_samples_and_device_keys_stay_invalid_after_a_restore(source, create_restored_server):
    lost_phone, new_phone = Device(), Device()
    source.enroll(device_key=lost_phone.public_key), source.enroll("u2", 2)
    restored = create_restored_server()

    source.enroll("u2", 3, mode="replace")
    parts = make_enrollment_parts(GENUINE_SEED, [100], user_id="u1", mode="add", device_key=new_phone.public_key)
    assert source.http.post("/enroll", files=parts).status_code == 201
    assert "applied 0" in source.server.run_command("erasures", "apply", source.server.log_path).stdout

    assert "applied 2" in restored.run_command("erasures", "apply", source.server.log_path).stdout
    with restored, restored.create_client(source.key) as client:
        source.http.base_url = restored.url
        assert get_problem(source.post_verify(2, "u2")) == (404, "unknown_user")
        challenge = client.create_challenge("u1", "verify")
        assert get_problem(lost_phone.post_verify(source, challenge=challenge)) == (403, "invalid_signature")
        assert get_problem(source.post_verify()) == (403, "challenge_required")


def test_key_file_opens_earlier_backups_until_it_is_pruned(tmp_path):
    server, backup = LocalServer(tmp_path / "live"), LocalServer(tmp_path / "backup")
    server.create_tenant("t")
    copy_sqlite_database(tmp_path / "live/data", tmp_path / "backup/data")

    for command, expected_code in [(["rotate-master"], 0), (["rotate-master"], 0), (["prune-master", "--yes"], 2)]:
        assert server.run_command("key", *command).returncode == 0
        shutil.copy(tmp_path / "live/data/master.key", tmp_path / "backup/data")
        assert backup.run_command("tenant", "list").returncode == expected_code
    assert server.run_command("tenant", "list").returncode == 0
