"""How the pages and their files are served."""

import httpx
import pytest


@pytest.fixture
def http(sqlite_server):
    with httpx.Client(base_url=sqlite_server.url, timeout=60, trust_env=False) as client:
        yield client


@pytest.mark.parametrize("path", ["/console", "/capture", "/docs", "/console/"])
def test_page_needs_no_key_and_loads_only_same_origin_files(http, path):
    response = http.get(path, follow_redirects=True)
    assert (response.status_code, response.headers["content-type"]) == (200, "text/html; charset=utf-8")
    policy = dict(rule.split(" ", 1) for rule in response.headers["content-security-policy"].split("; "))
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert policy["script-src"] == policy["style-src"] == policy["connect-src"] == "'self'"


def test_module_is_revalidated_so_that_releases_never_mix(http):
    first = http.get("/static/client/index.js")
    assert first.headers["content-type"].startswith("text/javascript")
    assert first.headers["cache-control"] == "no-cache"
    assert http.get("/static/client/index.js", headers={"If-None-Match": first.headers["etag"]}).status_code == 304


@pytest.mark.parametrize("path", ["/static/nothing.js", "/static/admin", "/static/%2e%2e/%2e%2e/settings.py"])
def test_anything_but_an_asset_is_not_found(http, path):
    response = http.get(path)
    assert (response.status_code, response.json()["code"]) == (404, "not_found")


def test_root_redirects_to_the_console(http):
    assert http.get("/", follow_redirects=True).url.path == "/console"


def test_client_modules_load_from_any_origin(http):
    assert http.get("/static/client/index.js").headers["access-control-allow-origin"] == "*"
