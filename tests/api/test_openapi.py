"""The OpenAPI document against the running service."""

import os

import httpx
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.tenant import GENUINE_SEED, make_gesture, make_headers, make_parts, make_photo

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 12))  # For each route.
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


def add_valid_samples(case):
    """Random bytes never get past the decoder, so every other form carries a real ear and gesture."""
    if case.media_type != "multipart/form-data" or not isinstance(case.body, dict) or len(str(case.body)) % 2:
        return
    indices = range(3) if case.path == "/enroll" else [7]
    case.body |= {
        "ear": [make_photo(GENUINE_SEED, index) for index in indices],
        "gesture": [make_gesture(GENUINE_SEED, index) for index in indices],
    }
    if case.path == "/verify":
        case.body |= {"user_id": "u1", "profile": "default"}


def fuzz_operation(tenant, operation):
    strategies = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

    @given(st.one_of(strategies))
    @settings(max_examples=EXAMPLES, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    def check_case(case):
        add_valid_samples(case)
        case.call_and_validate(tenant.server.url, headers=make_headers(tenant.key), checks=CHECKS, timeout=120)

    check_case()


def test_no_request_gets_a_500_or_an_undocumented_response(tenant):
    tenant.enroll()
    for operation in schemathesis.openapi.from_dict(tenant.http.get("/openapi.json").json()).get_all_operations():
        fuzz_operation(tenant, operation.ok())
    assert tenant.client.list_verifications().items


def test_documented_examples_work(sqlite_tenant):
    document = httpx.get(f"{sqlite_tenant.server.url}/openapi.json", trust_env=False, timeout=60).json()

    def build_example_form(route, ears):
        fields = document["paths"][route]["post"]["requestBody"]["content"]["multipart/form-data"]["schema"]
        examples = {name: field["examples"][0] for name, field in fields["properties"].items() if "examples" in field}
        return make_parts(ears, examples.pop("gesture"), **examples)

    post, models = sqlite_tenant.http.post, document["components"]["schemas"]
    assert (
        post(
            "/enroll", files=build_example_form("/enroll", [make_photo(GENUINE_SEED, 0), make_photo(GENUINE_SEED, 1)])
        ).json()["skipped"]
        == []
    )
    assert post("/verify", files=build_example_form("/verify", [make_photo(GENUINE_SEED, 2)])).status_code == 200
    for route, model in (
        ("/challenges", "ChallengeRequest"),
        ("/keys", "KeyRequest"),
        ("/policy/preview", "PolicyChange"),
    ):
        assert post(route, json=models[model]["examples"][0]).is_success, route
