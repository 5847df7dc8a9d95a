"""`earkey demo --phone --keep` on loopback, printing to a terminal of 80 columns."""

import hashlib
import os
import re
import socket
import ssl
import subprocess
import sys
import threading

import httpx
import pytest
from rich.text import Text
from typer.testing import CliRunner

from earkey.cli import app
from earkey.errors import EarkeyError
from earkey.tools.demo.certificate import write_certificate
from earkey.tools.demo.server import find_free_port
from earkey_client import Client
from tests.tenant import GENUINE_SEED, IMPOSTOR_SEED, make_gesture, make_photo

DEMO_TIMEOUT_SECONDS = 400


@pytest.fixture
def demo(tmp_path):
    command = [sys.executable, "-m", "earkey", "demo", "--keep", "--phone", "--host", "127.0.0.1"]
    environment = os.environ | {"TMPDIR": str(tmp_path), "PYTHONUTF8": "1", "TTY_COMPATIBLE": "1", "COLUMNS": "80"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, encoding="utf-8") as process:
        watchdog = threading.Timer(DEMO_TIMEOUT_SECONDS, process.terminate)
        watchdog.start()
        yield process
        watchdog.cancel()
        process.terminate()
        process.communicate()


def read_until(demo, pattern):
    return next(match for line in demo.stdout if (match := re.search(pattern, Text.from_ansi(line).plain)))


def test_demo_runs_tour_and_phone_flow_over_https_and_deletes_its_data(demo, tmp_path):
    fingerprint = read_until(demo, r"fingerprint (\w+)")[1]
    for label, expected in [
        ("genuine", "accept"),
        ("impostor", "reject"),
        ("own phone", "accept"),
        ("other phone", "refused"),
        ("old video", "reject"),
    ]:
        assert read_until(demo, rf"^  {label} +(\w+)")[1] == expected
    assert read_until(demo, r"(\w+): ")[1] == "liveness_not_passed"
    url, synthetic_key = read_until(demo, r"Console: (https://\S+)/console#key=(\S+)").groups()
    phone_key = read_until(demo, r"#key=(\S+)")[1]
    address = ("127.0.0.1", httpx.URL(url).port)
    certificate = ssl.get_server_certificate(address)
    assert hashlib.sha256(ssl.PEM_cert_to_DER_cert(certificate)).hexdigest().upper() == fingerprint
    tls_context = ssl.create_default_context(cadata=certificate)

    def create_client(credential):
        return Client(url, credential, verify=tls_context, trust_env=False)

    with create_client(read_until(demo, rf"Scan to enroll, or open {url}/capture#token=(\S+)")[1]) as phone:
        assert "█" in next(demo.stdout)
        phone.enroll(
            ears=[make_photo(GENUINE_SEED, index) for index in range(5)],
            gestures=[make_gesture(GENUINE_SEED, index) for index in range(5)],
        )
    for seed, expected in ((GENUINE_SEED, "accept"), (IMPOSTOR_SEED, "reject")):
        with create_client(read_until(demo, r"Scan to verify.*#token=(\S+)")[1]) as phone:
            phone.verify(ear=make_photo(seed, 7), gesture=make_gesture(seed, 7))
        assert read_until(demo, r"^  phone +(\w+)")[1] == expected

    with create_client(phone_key) as phone_tenant, create_client(synthetic_key) as synthetic_tenant:
        assert [user.user_id for user in phone_tenant.list_users().items] == ["you"]
        assert phone_tenant.get_policy().check_ear
        assert [user.user_id for user in synthetic_tenant.list_users().items if user.locked] == ["person-6"]

    assert list(tmp_path.glob("earkey-demo-*"))
    # Like a sleeping phone, this peer never answers the server's TLS shutdown, for which it would wait 20 s.
    with tls_context.wrap_socket(socket.create_connection(address), server_hostname=address[0]):
        demo.terminate()
        assert "deleted its data" in demo.communicate(timeout=15)[0]
    assert (demo.returncode, list(tmp_path.glob("earkey-*"))) == (0, [])


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["demo", "--phone"], "requires this computer's address"),
        (["demo", "--host", "127.0.0.1"], "--host requires --phone"),
        (["demo", "--bind-device"], "--bind-device requires --phone"),
        (["serve", "--private-key", __file__], "--certificate"),
    ],
)
def test_option_without_its_companion_is_a_usage_error(arguments, expected):
    result = CliRunner().invoke(app, arguments)
    assert (result.exit_code, expected in result.output) == (2, True)


@pytest.mark.parametrize("host", ["0.0.0.0", "::"])
def test_certificate_is_refused_for_unspecified_address(tmp_path, host):
    with pytest.raises(EarkeyError, match="cannot open"):
        write_certificate(tmp_path / "certificate.pem", host)


def test_port_in_use_is_an_error():
    with socket.create_server(("127.0.0.1", 0)) as listener, pytest.raises(EarkeyError, match="Cannot listen on"):
        find_free_port(port=listener.getsockname()[1])
