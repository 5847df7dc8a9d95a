"""The OpenAPI document may only add to that of release 0.1.0, so that generated clients keep working."""

import copy
import json
from pathlib import Path

import httpx
import pytest

RELEASED = json.loads((Path(__file__).parents[1] / "fixtures/release_0_1_0/openapi.json").read_text())
ANNOTATIONS = {"description", "summary", "title", "example", "examples", "info"}
ALTERNATIVES = {"anyOf", "oneOf", "enum", "security", "tags"}


def find_request_schemas(document):
    """Names of the component schemas that a request body references, directly or not."""
    schemas = document["components"]["schemas"]
    names = set()
    pending = [operation.get("requestBody") for path in document["paths"].values() for operation in path.values()]
    while pending:
        text = json.dumps(pending.pop())
        referenced = {name for name in schemas if f'"#/components/schemas/{name}"' in text} - names
        names |= referenced
        pending += [schemas[name] for name in referenced]
    return names


REQUEST_SCHEMAS = find_request_schemas(RELEASED)


def is_request(path):
    return "requestBody" in path or "parameters" in path or not REQUEST_SCHEMAS.isdisjoint(path[2:3])


def find_breaking_changes(released, current, path=()):
    """Yield a message for each part of `released` that `current` removes or changes."""
    location, keyword = "/".join(path), path[-1] if path else None
    if released == {"type": "object", "additionalProperties": True} and "$ref" in current:
        return  # An untyped object gained a schema.
    if isinstance(released, dict) and isinstance(current, dict):
        yield from compare_objects(released, current, path)
    elif keyword in ALTERNATIVES:
        for option in released:
            if all(any(find_breaking_changes(option, candidate, (*path, "*"))) for candidate in current):
                yield f"{location}: {option} was removed"
    elif released != current:
        yield f"{location}: changed from {released} to {current}"


def compare_objects(released, current, path):
    location = "/".join(path)
    has_keywords = path[-1:] != ("properties",)  # A property may itself be named `description` or `required`.
    if has_keywords:
        released, current = normalize_keywords(released), normalize_keywords(current)
        was_required, now_required = released.pop("required"), current.pop("required")
        if is_request(path) and now_required - was_required:
            yield f"{location}: requests now require {sorted(now_required - was_required)}"
        if not is_request(path) and was_required - now_required:
            yield f"{location}: responses may now omit {sorted(was_required - now_required)}"
        for key in ("parameters", "requestBody"):
            added = {key: current.get(key, {})} if key == "requestBody" else current.get(key, {})
            known = released if key == "requestBody" else released.get(key, {})
            if names := [name for name, value in added.items() if name not in known and value.get("required")]:
                yield f"{location}: requests now require {names}"
    for key, value in released.items():
        if key in current:
            yield from find_breaking_changes(value, current[key], (*path, key))
        else:
            yield f"{location}: {key} was removed"


def normalize_keywords(node):
    """Drop annotations, index `parameters` by name, and turn `required` (a list or a flag) into a set."""
    normalized = {key: value for key, value in node.items() if key not in ANNOTATIONS}
    required = node.get("required") or []
    normalized["required"] = {"this value"} if required is True else set(required)
    if "parameters" in node:
        normalized["parameters"] = {f"{item['in']} {item['name']}": item for item in node["parameters"]}
    return normalized


def test_openapi_document_only_adds_to_released_one(sqlite_server):
    current = httpx.get(f"{sqlite_server.url}/openapi.json", trust_env=False).json()
    assert list(find_breaking_changes(RELEASED, current)) == []


@pytest.mark.parametrize(
    ("is_breaking", "modify"),
    [
        (True, lambda paths, schemas: paths.pop("/verify")),
        (True, lambda paths, schemas: paths["/verify"]["post"].update(operationId="renamed")),
        (True, lambda paths, schemas: paths["/users"]["get"]["parameters"].pop()),
        (True, lambda paths, schemas: paths["/users"]["get"]["parameters"][0].update(required=True)),
        (True, lambda paths, schemas: paths["/calibration"]["post"].update(requestBody={"required": True})),
        (True, lambda paths, schemas: schemas.pop("Verification")),
        (True, lambda paths, schemas: schemas["Verification"]["properties"].pop("decision")),
        (True, lambda paths, schemas: schemas["Verification"]["properties"]["decision"]["enum"].pop()),
        (True, lambda paths, schemas: schemas["Verification"]["properties"]["id"].update(type="integer")),
        (True, lambda paths, schemas: schemas["Verification"]["required"].pop()),
        (True, lambda paths, schemas: schemas["KeyRequest"]["required"].append("name")),
        (False, lambda paths, schemas: paths["/verify"]["post"].update(description="Reworded.")),
        (False, lambda paths, schemas: paths["/users"]["get"]["parameters"].append({"in": "query", "name": "new"})),
        (False, lambda paths, schemas: schemas["Verification"]["properties"].update(new={"type": "string"})),
        (False, lambda paths, schemas: schemas["Verification"]["required"].append("new")),
    ],
)
def test_comparison_separates_breaking_changes_from_additions(is_breaking, modify):
    modified = copy.deepcopy(RELEASED)
    modify(modified["paths"], modified["components"]["schemas"])
    assert any(find_breaking_changes(RELEASED, modified)) == is_breaking
