import pytest

from tests.raw_http import start_upload
from tests.tenant import get_problem, make_parts, make_photo

MULTIPART = {"Content-Type": "multipart/form-data; boundary=b"}
JSON = {"Content-Type": "application/json"}


def test_oversized_content_length_is_refused_before_the_body_is_read(sqlite_tenant):
    assert start_upload(sqlite_tenant.server, sqlite_tenant.key, 10**9).read_json()["code"] == "body_too_large"


def test_stalled_body_times_out(tenant):
    assert start_upload(tenant.server, tenant.key, 1000).read_json()["code"] == "body_timeout"


@pytest.mark.parametrize(
    ("route", "request_options", "expected"),
    [
        ("/verify", {"json": {"user_id": "u1"}}, (415, "unsupported_media_type")),
        (
            "/verify",
            {"content": b"x", "headers": {"Content-Type": "multipart/form-data"}},
            (415, "unsupported_media_type"),
        ),
        (
            "/verify",
            {"content": b"--b\r\nContent-Disposition: form-data; name=ear\r\n\r\ncut", "headers": MULTIPART},
            (400, "malformed_body"),
        ),
        ("/verify", {"content": b"", "headers": MULTIPART}, (400, "malformed_body")),
        ("/verify", {"files": make_parts([b"x"] * 500)}, (422, "too_many_parts")),
        ("/verify", {"files": make_parts([bytes(41 << 20)])}, (413, "part_too_large")),
        ("/verify", {"files": make_parts([b"x"]), "headers": {"Idempotency-Key": "k" * 256}}, (422, "invalid_request")),
        ("/challenges", {"content": b"[" * 50_000, "headers": JSON}, (400, "malformed_body")),
        ("/challenges", {"content": b'{"user_id": ', "headers": JSON}, (400, "malformed_body")),
        (
            "/challenges",
            {"content": rb'{"user_id": "\ud800", "purpose": "verify"}', "headers": JSON},
            (422, "invalid_request"),
        ),
        ("/challenges", {"content": rb'{"\ud800": 1}', "headers": JSON}, (422, "invalid_request")),
        ("/challenges", {"content": iter([b" " * 40_000] * 3), "headers": JSON}, (413, "body_too_large")),
        ("/challenges", {"data": {"user_id": "u1"}}, (415, "unsupported_media_type")),
        ("/nowhere", {}, (404, "not_found")),
        ("/verify/", {"files": make_parts([bytes(70_000)])}, (404, "not_found")),
        ("/api/verify", {"files": make_parts([bytes(70_000)])}, (404, "not_found")),
        ("/audit", {}, (405, "method_not_allowed")),
    ],
)
def test_bad_request_gets_a_problem_document(sqlite_tenant, route, request_options, expected):
    assert get_problem(sqlite_tenant.http.post(route, **request_options)) == expected


@pytest.mark.parametrize("parameter", ["===1===", "a/b1", '"a b:c"', "a1; charset=utf-8"])
def test_boundary_is_read_with_or_without_quotes(sqlite_tenant, parameter):
    boundary = parameter.partition(";")[0].strip('"').encode()
    body = b"--%b\r\nContent-Disposition: form-data; name=ear\r\n\r\n%b\r\n--%b--\r\n" % (
        boundary,
        make_photo(1, 0),
        boundary,
    )
    headers = {"Content-Type": f"multipart/form-data; boundary={parameter}"}
    assert sqlite_tenant.http.post("/samples/check", content=body, headers=headers).json()["usable"]


@pytest.mark.parametrize("route", ["/enroll", "/verify"])
def test_empty_profile_does_not_mean_the_default_profile(tenant, route):
    tenant.enroll()
    fields = {"mode": "replace"} if route == "/enroll" else {}
    response = tenant.http.post(route, files=make_parts([make_photo(2, 0)], user_id="u1", profile="", **fields))
    assert (*get_problem(response), response.json()["part"]) == (422, "invalid_request", "profile")
