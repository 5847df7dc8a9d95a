"""OpenAPI fragments for problem documents and for the routes that parse their own multipart bodies."""

import json
import math
from http import HTTPStatus
from typing import Any

from pydantic import BaseModel

from earkey.api.exception_handlers import PROBLEM_MEDIA_TYPE, Problem
from earkey.api.idempotency import MAX_KEY_LENGTH
from earkey.errors import CODES_BY_STATUS

BODY_STATUSES = (400, 408, 415)
AUTHENTICATED_STATUSES = (401, 403, 413, 422, 429, 503, 507)

_EXAMPLE_SHAPES = ((1.0, 3), (1.2, 4), (1.4, 5))  # Different enough not to be copies of each other.
_IDEMPOTENCY_KEY_PARAMETER = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "A retry with the same credential, key and parts gets the stored response, for 10 minutes.",
    "schema": {"type": "string", "maxLength": MAX_KEY_LENGTH},
}


def describe_problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """A value for `responses=`."""
    return {status: _describe_problem(status) for status in sorted(statuses)}


def add_problem_schema(document: dict[str, Any]) -> dict[str, Any]:
    """`responses=` can register a model only under the route's own media type, so this adds `Problem` directly."""
    schema = Problem.model_json_schema(ref_template="#/components/schemas/{model}")
    document["components"]["schemas"] |= schema.pop("$defs") | {"Problem": schema}
    return document


def describe_upload(form: type[BaseModel] | None, *, max_ears: int, max_gestures: int) -> dict[str, Any]:
    """A value for `openapi_extra=`."""
    binary = {"type": "string", "format": "binary", "contentMediaType": "application/octet-stream"}
    text = {"type": "string"}
    sample_parts = {
        "ear": {"type": "array", "items": binary, "maxItems": max_ears, "description": "JPEG, PNG or WebP."},
        "gesture": {
            "type": "array",
            "items": text,
            "maxItems": max_gestures,
            "description": "JSON, as a file or a text field.",
            "examples": [[_build_example_gesture(*shape) for shape in _EXAMPLE_SHAPES[:max_gestures]]],
        },
        "clip": {
            "type": "array",
            "items": binary,
            "maxItems": max_gestures,
            "description": "For liveness: a JPEG of equal frames stacked vertically. One for each `gesture`, in order.",
        },
        "clip_times": {
            "type": "array",
            "items": text,
            "maxItems": max_gestures,
            "description": "For each `clip`, a JSON array of its frames' times, on the gesture's clock.",
        },
    }
    text_parts = form.model_json_schema()["properties"] if form else {}
    schema = {"type": "object", "properties": text_parts | sample_parts, "additionalProperties": False}
    return {
        "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}},
        "parameters": [_IDEMPOTENCY_KEY_PARAMETER] if form else [],
    }


def _describe_problem(status: int) -> dict[str, Any]:
    codes = (
        ", ".join(f"`{code}`" for code in CODES_BY_STATUS.get(status, ())) or "`detail` names the part and the cause"
    )
    content = {PROBLEM_MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {"description": f"{HTTPStatus(status).phrase}: {codes}.", "content": content}


def _build_example_gesture(seconds: float, sway_half_cycles: int) -> str:
    """A phone that tilts from flat to upright in `seconds`: a short document that passes the quality checks."""
    rows = []
    for step in range(round(seconds * 25)):
        phase = math.pi * step / (seconds * 25)
        tilt, angular_speed = 0.7 * (1 - math.cos(phase)), 0.7 * math.pi / seconds * math.sin(phase)
        sway = 2 * math.sin(2 * phase) + 0.8 * math.sin(sway_half_cycles * phase)
        reading = (sway, 9.81 * math.sin(tilt), 9.81 * math.cos(tilt), angular_speed, 0, 0)
        rows.append([round(value, 2) for value in reading])
    return json.dumps({"source": "si", "rate_hz": 25, "windows": [rows]}, separators=(",", ":"))
