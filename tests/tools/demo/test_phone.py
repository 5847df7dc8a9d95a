import re

import pytest

from earkey.tools.demo import phone
from earkey.tools.demo.phone import USER_ID, PhoneBackend
from tests.tenant import GENUINE_SEED, IMPOSTOR_SEED, make_gesture, make_photo


@pytest.fixture
def poll(capsys):
    def poll_and_read(backend):
        backend.poll_challenges()
        return capsys.readouterr().out

    return poll_and_read


def find_token(output):
    return re.search(r"#token=(\S+)", output)[1]


def send_verification(tenant, token, seed, index):
    with tenant.server.create_client(token) as client:
        client.verify(ear=make_photo(seed, index), gesture=make_gesture(seed, index))


def test_decisions_on_all_earlier_links_are_printed_with_reasons(sqlite_tenant, poll, monkeypatch):
    monkeypatch.setattr(phone, "_RENEWAL_SECONDS", 0)
    sqlite_tenant.enroll(USER_ID)
    backend = PhoneBackend(sqlite_tenant.client, bind_device=False)
    tokens = [find_token(poll(backend)) for _ in range(3)]
    send_verification(sqlite_tenant, tokens[2], GENUINE_SEED, 7)
    send_verification(sqlite_tenant, tokens[1], IMPOSTOR_SEED, 7)
    output = poll(backend)
    assert re.findall(r"phone +(\w+)", output) == ["reject", "accept"]
    assert "below_threshold" in output
    send_verification(sqlite_tenant, tokens[0], GENUINE_SEED, 7)
    assert "replay: " in poll(backend)


def test_locked_user_is_reported_once_and_gets_a_link_after_erasure(sqlite_tenant, poll, monkeypatch):
    monkeypatch.setattr(phone, "_LOCKOUT_RETRY_SECONDS", 0)
    sqlite_tenant.enroll(USER_ID)
    sqlite_tenant.client.update_policy(lock_after=1)
    backend = PhoneBackend(sqlite_tenant.client, bind_device=True)
    send_verification(sqlite_tenant, find_token(poll(backend)), IMPOSTOR_SEED, 7)
    assert "unlock the user" in poll(backend)
    assert poll(backend) == ""
    sqlite_tenant.client.delete_user(USER_ID)
    with sqlite_tenant.server.create_client(find_token(poll(backend))) as client:
        challenge = client.get_current_challenge()
    assert (challenge.purpose, challenge.bind_device) == ("enroll", True)
    assert poll(backend) == ""
