"""Pure functions of a policy."""

from dataclasses import fields
from urllib.parse import urlsplit

from earkey.biometrics.fusion import Tuning
from earkey.errors import EarkeyError
from earkey.features.policy.schemas import Policy, PolicyChange


def apply_change(policy: Policy, change: PolicyChange) -> Policy:
    values = change.model_dump(exclude_unset=True, include=set(Policy.model_fields))
    for weight, other in (("alpha", "beta"), ("beta", "alpha")):
        if weight in values and abs(values[weight] + values.setdefault(other, round(1 - values[weight], 9)) - 1) > 1e-6:
            raise EarkeyError("invalid_policy", "`alpha` and `beta` must sum to 1. Give one; it sets the other.")
    if "target_fmr" in values and "threshold" in values:
        raise EarkeyError(
            "invalid_policy", "Give `target_fmr` or `threshold`, not both: one is derived from the other."
        )
    if "target_fmr" in values or "threshold" in values:
        values = {"target_fmr": None, "threshold": None} | values
    return policy.model_copy(update=values)


def build_tuning(policy: Policy) -> Tuning:
    return Tuning(**{field.name: getattr(policy, field.name) for field in fields(Tuning)})


def is_return_url_allowed(policy: Policy, url: str) -> bool:
    """Everything but the query must equal an allowed address."""
    address = urlsplit(url)._replace(query="")
    return any(urlsplit(allowed)._replace(query="") == address for allowed in policy.allowed_return_urls)
