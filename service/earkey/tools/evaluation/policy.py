"""The service's policy, as the evaluation reads it. No other evaluation module imports from the server."""

from pydantic import ValidationError

from earkey.api.schemas import convert_validation_errors
from earkey.features.policy.rules import apply_change
from earkey.features.policy.rules import build_tuning as get_tuning
from earkey.features.policy.schemas import Policy, PolicyChange

__all__ = ["Policy", "get_tuning", "parse_policy"]


def parse_policy(patch_json: str = "{}", engine: str | None = None) -> Policy:
    """The default policy with `patch_json`, a body of PATCH /policy, applied."""
    try:
        policy = apply_change(Policy(), PolicyChange.model_validate_json(patch_json))
    except ValidationError as error:
        raise convert_validation_errors(
            [{**item, "loc": item["loc"] or ("--policy",)} for item in error.errors()]
        ) from None
    return policy.model_copy(update={"engine": engine}) if engine else policy
