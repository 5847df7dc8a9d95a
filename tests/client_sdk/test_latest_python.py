"""The Python SDK on Python 3.15, which its users have and the server cannot use yet."""

import shutil
import sys

import pytest

from tests.client_sdk.programs import SDK_DIRECTORY, run_program
from tests.tenant import GENUINE_SEED, make_gesture, make_photo

ROOT = SDK_DIRECTORY.parent


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """An interpreter that has the built SDK and its tests' libraries, and not the server."""
    directory = tmp_path_factory.mktemp("python3.15")
    run_program(directory, "python3.15", "-m", "venv", "--without-pip", directory)
    interpreter = str(directory / "bin/python")
    requirements = [SDK_DIRECTORY, "cryptography", "hypothesis", "numpy", "pillow", "pytest"]
    options = ["--no-compile", "--constraint", ROOT / "constraints.txt"]
    run_program(directory, sys.executable, "-m", "pip", "--python", interpreter, "install", *options, *requirements)
    yield interpreter
    shutil.rmtree(directory)


def test_sdk_tests_pass(python):
    tests = "tests/client_sdk/python"
    assert " passed" in run_program(ROOT, python, "-I", "-m", "pytest", "-q", "--confcutdir", tests, tests)


def test_sdk_verifies_against_server(python, sqlite_tenant, tmp_path):
    sqlite_tenant.enroll()
    (tmp_path / "ear.jpg").write_bytes(make_photo(GENUINE_SEED, 9))
    (tmp_path / "gesture.json").write_bytes(make_gesture(GENUINE_SEED, 9))
    script = """if True:
        import sys, earkey_client
        client = earkey_client.Client(*sys.argv[1:], trust_env=False)
        print(sys.version_info[:2], client.verify("u1", ear="ear.jpg", gesture="gesture.json").decision)
    """
    output = run_program(tmp_path, python, "-I", "-c", script, sqlite_tenant.server.url, sqlite_tenant.key)
    assert output == "(3, 15) accept\n"
