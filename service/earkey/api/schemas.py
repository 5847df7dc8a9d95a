"""Field types and base models for request and response bodies."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError

from earkey.errors import EarkeyError

TEXT_PATTERN = r"^[^\x00-\x1f\x7f]*$"
# Also excludes `.` and `..`, which HTTP clients remove from a URL path.
NAME_PATTERN = r"^(\.{0,2}[^.\x00-\x1f\x7f]|\.\.\.)[^\x00-\x1f\x7f]*$"

# Not `type` statements, which would turn each alias into a named schema of the OpenAPI document.
Name = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=NAME_PATTERN)]
Label = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=TEXT_PATTERN)]
Reference = Annotated[str, StringConstraints(min_length=1, max_length=500, pattern=TEXT_PATTERN)]
Cursor = Annotated[str, StringConstraints(max_length=200, pattern=TEXT_PATTERN)]
Timestamp = Annotated[
    datetime, BeforeValidator(lambda value: datetime.fromtimestamp(value, UTC) if isinstance(value, float) else value)
]
PageSize = Annotated[int, Field(ge=1, le=500)]
Purpose = Literal["enroll", "verify"]
Mode = Literal["create", "add", "replace"]

DEFAULT_PROFILE = "default"

_REQUEST_LOCATIONS = ("body", "query", "path")
_PATTERN_MESSAGES = {
    TEXT_PATTERN: "Control characters are not allowed",
    NAME_PATTERN: "Control characters are not allowed, nor `.` or `..` alone",
}


class RequestBody(BaseModel):
    """An unknown field or a quoted number is an error, not a silent default."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, frozen=True)


class ResponseBody(BaseModel):
    """Every field is always serialized, so the schema marks those with a default as required too."""

    model_config = ConfigDict(from_attributes=True, json_schema_serialization_defaults_required=True)


class Page[T](BaseModel):
    items: list[T]
    next_cursor: str | None = Field(description="Pass as `cursor` to get the next page; null on the last.")


def build_page[T](items: list[T], limit: int, cursor_field: str) -> Page[T]:
    """`items` was fetched with `limit + 1`; the extra item shows that another page follows."""
    cursor = str(getattr(items[limit - 1], cursor_field)) if len(items) > limit else None
    return Page(items=items[:limit], next_cursor=cursor)


def convert_validation_errors(errors: Sequence[Mapping[str, Any]]) -> EarkeyError:
    """One error that names the invalid fields and quotes none of their values."""
    messages = {
        ".".join(str(step)[:50] for step in error["loc"] if step not in _REQUEST_LOCATIONS) or "body": (
            _PATTERN_MESSAGES.get(error.get("ctx", {}).get("pattern"), error["msg"].removeprefix("Value error, "))
        )
        for error in errors[:5]
    }
    code = "missing_part" if errors[0]["type"] == "missing" else "invalid_request"
    detail = " ".join(f"`{part}`: {message}." for part, message in messages.items())
    return EarkeyError(code, detail, part=next(iter(messages)))


def validate_fields[T: BaseModel](model: type[T], values: Mapping[str, Any]) -> T:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise convert_validation_errors(error.errors()) from None
