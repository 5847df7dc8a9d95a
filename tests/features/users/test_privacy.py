import base64
import io
import json
import os
import time
from pathlib import Path

import pytest
from PIL import Image

from earkey.features.users.sample_repository import load_samples
from earkey.storage import tables
from earkey.tools.demo.server import LocalServer
from tests.tenant import (
    GENUINE_SEED,
    IMPOSTOR_SEED,
    Tenant,
    make_gesture,
    make_headers,
    make_parts,
    make_photo,
    wait_until,
)

CAMERA = "Camera-Serial-0451"


def make_photo_with_exif(index):
    """Over a megabyte, which is where a web framework would spill a part to disk."""
    exif = Image.Exif()
    exif[0x010F] = CAMERA
    Image.open(io.BytesIO(make_photo(GENUINE_SEED, index))).save(buffer := io.BytesIO(), "JPEG", exif=exif, quality=90)
    return buffer.getvalue() + os.urandom(1 << 20)


def encode_needle(needle):
    """The forms in which it could leak: raw, hex, `repr`, JSON-escaped, and base64 at each alignment."""
    escaped = [repr(needle)[2:-1], json.dumps(repr(needle)[2:-1])[1:-1], json.dumps(needle.decode("latin-1"))[1:-1]]
    aligned = [needle[offset:][: (len(needle) - offset) // 3 * 3] for offset in range(3)]
    encoders = (base64.b64encode, base64.urlsafe_b64encode)
    return [
        needle,
        needle.hex().encode(),
        *map(str.encode, escaped),
        *(encode(part) for encode in encoders for part in aligned),
    ]


@pytest.mark.parametrize(
    "leak", [base64.b64encode, lambda data: json.dumps(repr(data)).encode(), lambda data: data.hex().encode()]
)
def test_leak_search_finds_an_encoded_sample(leak):
    sample = bytes(range(100, 256))
    assert any(form in leak(sample) for form in encode_needle(sample[70:94]))


def dump_database(database):
    with database.engine.connect() as connection:
        values = [
            v for table in tables.metadata.sorted_tables for row in connection.execute(table.select()) for v in row
        ]
    return b"\n".join(value if isinstance(value, bytes) else str(value).encode() for value in values)


def test_export_is_audited_and_sufficient_to_enroll(tenant):
    tenant.enroll()
    export = tenant.client.export_user("u1")
    assert export["profiles"][0]["consent"] == "form-1"
    assert [entry["action"] for entry in export["history"]] == ["user.export", "enroll"]
    ears = [base64.b64decode(sample["jpeg_base64"]) for sample in export["samples"] if sample["trait"] == "ear"]
    gestures = [sample["gesture"] for sample in export["samples"] if sample["trait"] == "gesture"]
    tenant.client.delete_user("u1")
    tenant.client.enroll("again", ears=ears, gestures=gestures, consent="c")
    assert tenant.get_decision(user_id="again") == "accept"


def test_no_sample_secret_or_exif_reaches_a_log_an_error_a_file_or_the_database(create_settings, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    ears, gestures = (
        [make_photo_with_exif(index) for index in range(3)],
        [make_gesture(GENUINE_SEED, index) for index in range(3)],
    )
    with LocalServer(tmp_path, create_settings() | {"TMPDIR": str(scratch)}) as server, Tenant(server, "t") as tenant:
        untouched = scratch.stat().st_mtime_ns
        tenant.client.enroll("u1", ears=ears, gestures=gestures, consent="c")
        token = tenant.client.create_challenge("u1", "verify").token
        errors = [
            tenant.http.post("/verify", files=make_parts([ears[0][:900]], gestures[:1]), headers=make_headers(token)),
            tenant.http.post("/verify", files=make_parts(ears[:1], [gestures[0][:-9]], user_id="u1")),
            tenant.http.post("/verify", files=make_parts(ears[:1], gestures[:1], user_id=gestures[0])),
            tenant.http.patch("/policy", json={"alpha": gestures[0].decode(), "engine": tenant.key}),
        ]
        assert [response.status_code for response in errors] == [422] * 4
        (user,), (profile,) = tenant.select_rows(tables.users), tenant.select_rows(tables.profiles)
        with tenant.database.read(tenant.id) as scope:
            stored = [
                s.content
                for s in load_samples(scope, tenant.database.keyring.unwrap_key(user, tenant.id, user.id), profile.id)
            ]
        assert not any(CAMERA.encode() in content for content in stored)
        (master,) = tenant.database.keyring.secrets.values()
        files = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file() and path.name != "master.key"]
        haystack = b"\n".join([dump_database(tenant.database), *files, *(response.content for response in errors)])
        assert scratch.stat().st_mtime_ns == untouched
    needles = [sample[len(sample) // 2 :][:24] for sample in (*ears, *gestures, *stored)] + [gestures[0][30:60]]
    needles += [CAMERA.encode(), tenant.key.encode(), token.encode(), master, base64.b64encode(master)]
    assert [needle for needle in needles if any(form in haystack for form in encode_needle(needle))] == []
    assert b"u1" in haystack


def test_retention_runs_in_the_background(create_settings, tmp_path):
    server = LocalServer(tmp_path, create_settings())
    with server, Tenant(server, "t") as tenant:
        tenant.enroll("idle")
        tenant.update_rows(tables.users, active_at=time.time() - 1096 * 86400)
        tenant.enroll("active", 2)
        server.stop(), server.start()
        wait_until(lambda: len(tenant.select_rows(tables.users)) < 2)
        assert [user.user_id for user in tenant.select_rows(tables.users)] == ["active"]
        assert tenant.client.read_audit(action="user.erase").items[0].actor == "system"


def test_audit_log_covers_each_action_and_supports_filters_and_pagination(tenant):
    client = tenant.client
    (
        tenant.enroll(),
        tenant.post_verify(),
        tenant.post_verify(IMPOSTOR_SEED),
        client.unlock_user("u1"),
        client.update_policy(alpha=0.6),
    )
    client.revoke_key(client.create_key("k", ["read"]).id), client.recalibrate()
    entries = [entry for entry in client.read_audit().items if entry.actor != "system"]
    assert [entry.action for entry in reversed(entries)] == [
        *("tenant.create", "key.create", "enroll", "verify", "verify", "user.unlock", "policy.change"),
        *("key.create", "key.revoke", "calibration.build"),
    ]
    first = client.read_audit(user_id="u1", action="verify", limit=1)
    second = client.read_audit(user_id="u1", action="verify", limit=1, cursor=first.next_cursor)
    assert ([entry.outcome for entry in first.items + second.items], second.next_cursor) == (["reject", "accept"], None)
    assert client.read_audit(outcome="accept").items == second.items
    assert client.read_audit(action="verify", since=first.items[0].at.replace(year=2100)).items == []
    assert client.read_audit(action="verify", until=entries[-3].at).items == []


def test_log_lines_are_json_and_carry_the_request_id(sqlite_tenant):
    response = sqlite_tenant.http.get("/users/nobody", headers={"X-Request-ID": "trace-17"})
    assert response.json()["request_id"] == response.headers["X-Request-ID"] == "trace-17"
    log = Path(sqlite_tenant.server.log_path)
    wait_until(lambda: "trace-17" in log.read_text())
    line = next(line for line in map(json.loads, log.read_text().splitlines()) if line.get("request_id") == "trace-17")
    assert (line["route"], line["status"]) == ("/users/{user_id}", 404)
