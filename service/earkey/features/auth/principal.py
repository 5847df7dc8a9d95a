"""The authenticated identity of a request."""

from dataclasses import dataclass

from earkey.errors import EarkeyError
from earkey.features.auth.schemas import KeyScope
from earkey.features.challenges.repository import ChallengeRecord
from earkey.features.tenants.repository import Tenant


@dataclass(frozen=True)
class Principal:
    tenant: Tenant
    key_id: str
    scopes: frozenset[str]
    rate_limit: int
    challenge: ChallengeRecord | None = None  # Set for a challenge token, which has no scopes.

    @property
    def credential_id(self) -> str:
        return self.challenge.id if self.challenge else self.key_id

    @property
    def audit_detail(self) -> dict[str, str | None]:
        return {"challenge": self.challenge.id, "reference": self.challenge.reference} if self.challenge else {}

    def require_scope(self, *any_of: KeyScope) -> None:
        if self.challenge:
            raise EarkeyError("forbidden", "A challenge token cannot call this route. Use an API key, in your backend.")
        if self.scopes.isdisjoint(any_of):
            raise EarkeyError("forbidden", f"This route needs a key with the scope `{'` or `'.join(any_of)}`.")

    def require_challenge(self) -> ChallengeRecord:
        if self.challenge is None:
            raise EarkeyError("forbidden", "This route needs a challenge token. With a key, use /challenges/{id}.")
        return self.challenge
