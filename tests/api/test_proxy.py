"""Behind the shipped nginx configuration, and behind a TLS proxy on another host."""

import httpx

from earkey.tools.demo.server import LocalServer
from tests.proxy import run_proxy
from tests.tenant import make_headers


def test_capture_url_follows_the_scheme_of_a_proxy_at_any_address(sqlite_tenant):
    headers = make_headers(sqlite_tenant.key, Host="earkey.example", X_Forwarded_Proto="https")
    body = {"user_id": "u1", "purpose": "enroll", "consent": "c"}
    # uvicorn's default trusts 127.0.0.1 alone.
    with httpx.Client(transport=httpx.HTTPTransport(local_address="127.0.0.2"), headers=headers, timeout=60) as proxy:
        response = proxy.post(f"{sqlite_tenant.server.url}/challenges", json=body)
    assert response.json()["capture_url"].startswith("https://earkey.example/capture#")


def test_nginx_passes_the_scheme_and_logs_no_user_id_when_a_replica_is_down(tmp_path):
    with LocalServer(tmp_path) as server, run_proxy(tmp_path, [server]) as url:
        headers = make_headers(server.create_tenant("t"), X_Forwarded_Proto="https")
        with httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as client:
            response = client.post("/challenges", json={"user_id": "u1", "purpose": "enroll", "consent": "c"})
            assert response.json()["capture_url"].startswith("https://")
            server.stop()
            assert client.get("/users/private-name").status_code == 502
    assert "private-name" not in (tmp_path / "log").read_text()
