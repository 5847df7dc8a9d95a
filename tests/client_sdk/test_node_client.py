"""client_sdk/node, and the types that openapi-typescript generates from the server's OpenAPI document."""

import os
import re
import subprocess

import httpx
import pytest

from tests.client_sdk.programs import SDK_DIRECTORY, install_locked_dependencies, install_packed, run_program
from tests.tenant import GENUINE_SEED, IMPOSTOR_SEED, make_enrollment_parts, make_headers

PACKAGE = SDK_DIRECTORY / "node"


@pytest.fixture(scope="module")
def package():
    install_locked_dependencies(PACKAGE)
    return PACKAGE


@pytest.fixture(scope="module")
def built_package(package):
    run_program(package, "npm", "run", "build")
    return package


def get_environment(tenant):
    return {"EARKEY_URL": tenant.server.url, "EARKEY_API_KEY": tenant.key}


def test_committed_types_match_openapi_document(package, sqlite_server, tmp_path):
    document = tmp_path / "openapi.json"
    document.write_bytes(httpx.get(f"{sqlite_server.url}/openapi.json", trust_env=False).content)
    generated = run_program(package, "npm", "run", "--silent", "generate", "--", document)
    committed = package / "src/openapi.ts"
    if os.environ.get("UPDATE_TYPES"):
        committed.write_text(generated)
    is_current = committed.read_text() == generated  # Compared apart, because pytest takes minutes to diff them.
    assert is_current, "client_sdk/node/src/openapi.ts is out of date. Run `make types`."


def test_types_compile_strictly_and_reject_misspelled_fields(package):
    """The misspellings are the `@ts-expect-error` lines of test/types.ts."""
    assert run_program(package, "npm", "run", "--silent", "check") == ""


def test_node_suite_passes_against_server(built_package, sqlite_tenant):
    sqlite_tenant.enroll("zoë/1 %41")
    sqlite_tenant.enroll("zoë/1 %41", profile="left")
    output = run_program(built_package, "npm", "test", environment=get_environment(sqlite_tenant))
    assert re.search(r"pass [1-9]", output)


def test_packed_package_imports_by_name(package, tmp_path):
    install_packed(package, tmp_path)
    script = "console.log(typeof (await import('earkey-node')).EarkeyClient)"
    assert run_program(tmp_path, "node", "--input-type=module", "--eval", script) == "function\n"
    assert (tmp_path / "node_modules/earkey-node/dist/openapi.d.ts").is_file()


@pytest.mark.parametrize(
    ("seed", "pin", "expected_labels", "expected_outcome"),
    [
        (GENUINE_SEED, "", [], "paid"),
        (IMPOSTOR_SEED, "0000", ["Enter the PIN (4821)"], "declined"),
        (IMPOSTOR_SEED, "4821", ["Enter the PIN (4821)"], "paid"),
    ],
)
def test_payment_example_pays_after_accept_or_pin(
    built_package, sqlite_tenant, seed, pin, expected_labels, expected_outcome
):
    with subprocess.Popen(
        ["node", "examples/payment.ts"],
        cwd=built_package,
        env=os.environ | get_environment(sqlite_tenant),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as example:

        def submit_to_next_link(path, parts):
            token = next(line for line in example.stdout if "#token=" in line).strip().partition("#token=")[2]
            sqlite_tenant.http.post(path, files=parts, headers=make_headers(token)).raise_for_status()

        try:
            submit_to_next_link("/enroll", make_enrollment_parts())
            submit_to_next_link("/verify", sqlite_tenant.make_probe(seed))
            *lines, last_line = example.communicate(f"{pin}\n", timeout=60)[0].splitlines()
        finally:
            example.kill()
    assert [line.partition(":")[0] for line in lines] == expected_labels
    assert last_line == f"Payment: {expected_outcome}"
