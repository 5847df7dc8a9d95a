"""The schema, encryption, settings and master keys."""

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from cryptography.exceptions import InvalidTag
from hypothesis import given, settings
from hypothesis import strategies as st

from earkey.storage import rotation, tables
from earkey.storage.encryption import Key
from earkey.tools.demo.server import LocalServer
from tests.postgres import generate_master_key
from tests.tenant import Tenant


def get_scores(tenant, probe):
    return tenant.http.post("/verify", files=probe).json()["scores"]


def test_migration_builds_the_schema_that_the_code_expects(tenant):
    with tenant.database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


@settings(derandomize=True)
@given(st.binary(), st.lists(st.text("ab1", max_size=2), min_size=4, max_size=4))
def test_ciphertext_decrypts_only_with_its_owner_and_context(plain, names):
    owner, row, other_owner, other_row = names
    ciphertext = Key(bytes(32), owner).encrypt(plain, row)
    if (owner, row) == (other_owner, other_row):
        assert Key(bytes(32), other_owner).decrypt(ciphertext, other_row) == plain
    else:
        with pytest.raises(InvalidTag):
            Key(bytes(32), other_owner).decrypt(ciphertext, other_row)


def test_scores_survive_a_restart_and_a_wrong_master_key_stops_it(create_settings, tmp_path):
    with LocalServer(tmp_path, create_settings()) as server, Tenant(server, "t") as tenant:
        tenant.enroll(), tenant.enroll("u2", 2)
        tenant.disable_stateful_checks()
        probe = tenant.make_probe(user_id="u1")
        before = get_scores(tenant, probe)
        server.stop(), server.start()
        assert get_scores(tenant, probe) == before
    server.environment["EARKEY_MASTER_KEY"] = generate_master_key()
    refused = server.run_command("serve", "--port", str(server.port))
    assert refused.returncode == 2 and "Wrong master key" in refused.stderr and "Traceback" not in refused.stderr


def test_generated_master_key_is_private_and_a_lost_one_is_not_replaced(tmp_path):
    server, file = LocalServer(tmp_path), tmp_path / "data/master.key"
    server.create_tenant("t")
    assert file.stat().st_mode & 0o777 == (file.parent / "earkey.db").stat().st_mode & 0o777 == 0o600
    file.unlink()
    assert "Wrong master key" in server.run_command("tenant", "list").stderr and not file.exists()


@pytest.mark.parametrize(
    ("environment", "message"),
    [
        ({"EARKEY_DATABASE_URL": "postgresql://127.0.0.1/earkey"}, "needs EARKEY_MASTER_KEY"),
        ({"EARKEY_MASTER_KEY": "c2hvcnQ="}, "must be 32 bytes"),
        ({"EARKEY_MAX_PENDING": "many"}, "EARKEY_MAX_PENDING"),
    ],
)
def test_bad_setting_is_named(tmp_path, environment, message):
    refused = LocalServer(tmp_path, environment).run_command("tenant", "list")
    assert refused.returncode == 2 and message in refused.stderr


def test_master_key_rotates_online_and_an_interrupted_rotation_resumes(create_settings, tmp_path, monkeypatch):
    environment, new_key = create_settings(), generate_master_key()
    server = LocalServer(tmp_path, environment and environment | {"EARKEY_NEXT_MASTER_KEY": new_key})
    with server, Tenant(server, "t") as tenant:
        tenant.enroll(), tenant.enroll("u2", 2)
        (old,) = {user.master_key_id for user in tenant.select_rows(tables.users)}
        rewrap_batch = rotation.rewrap_batch

        def interrupted(database, table, *keys):
            done = rewrap_batch(database, table, *keys)
            if table is tables.users:
                raise KeyboardInterrupt
            return done

        monkeypatch.setattr(rotation, "BATCH_SIZE", 1)
        monkeypatch.setattr(rotation, "rewrap_batch", interrupted)
        with pytest.raises(KeyboardInterrupt):
            rotation.rotate_master_key(tenant.database)
        assert len({user.master_key_id for user in tenant.select_rows(tables.users)}) == 2
        assert (tenant.get_decision(1, "u1"), tenant.get_decision(2, "u2")) == ("accept", "accept")
        tenant.enroll("u3", 3)

        assert server.run_command("key", "rotate-master").returncode == 0
        assert old not in {user.master_key_id for user in tenant.select_rows(tables.users)}
        if environment:
            server.environment["EARKEY_MASTER_KEY"] = server.environment.pop("EARKEY_NEXT_MASTER_KEY")
        else:
            assert len((tmp_path / "data/master.key").read_text().split()) == 2
        server.stop(), server.start()
        assert [tenant.get_decision(seed, f"u{seed}") for seed in (1, 2, 3)] == ["accept"] * 3
