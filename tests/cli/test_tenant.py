import json

from earkey.storage import tables
from tests.tenant import Tenant, make_headers


def test_tenant_and_key_commands_print_json(sqlite_server):
    def run(*arguments):
        return json.loads(sqlite_server.run_command(*arguments, "--json").stdout)

    with Tenant(sqlite_server, "other_tenant") as other_tenant:
        created = run("tenant", "create", "Bank é")
        assert created.keys() == {"id", "name", "api_key"}
        assert "with this name exists" in sqlite_server.run_command("tenant", "create", "Bank é").stderr
        reader = run("key", "rotate", created["id"], run("key", "create", "Bank é", "--scope", "read")["id"])
        assert other_tenant.http.get("/users", headers=make_headers(reader["api_key"])).status_code == 200
        assert [key["revoked_at"] is None for key in run("key", "list", "Bank é")] == [True, False, True]
        assert sqlite_server.run_command("tenant", "delete", "Bank é", "--yes").returncode == 0
        assert other_tenant.http.get("/users", headers=make_headers(reader["api_key"])).status_code == 401
        assert other_tenant.select_rows(tables.audit) and created["id"] not in [
            tenant["id"] for tenant in run("tenant", "list")
        ]
