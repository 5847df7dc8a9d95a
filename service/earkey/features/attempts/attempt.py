"""One request to `/enroll` or `/verify`."""

from dataclasses import dataclass
from functools import cached_property

import sqlalchemy as sa
from pydantic import BaseModel

from earkey.api import idempotency
from earkey.api.multipart import Upload
from earkey.api.schemas import Purpose, validate_fields
from earkey.errors import EarkeyError
from earkey.features.audit.repository import record_event
from earkey.features.auth.principal import Principal
from earkey.features.challenges import repository as challenge_repository
from earkey.storage.database import Database
from earkey.storage.tenant_connection import TenantConnection

# A retry runs like any request, until it meets its original's committed result as one of these.
ATTEMPT_ERRORS = (EarkeyError, sa.exc.IntegrityError)

# An empty text part counts as omitted, as in HTML forms, unless omitting it would select another profile or no key.
_NON_EMPTY_PARTS = ("profile", "device_key")
_PHONE_PARTS = ("device_key", "signature")


@dataclass
class Attempt:
    principal: Principal
    purpose: Purpose
    upload: Upload
    response_id: str | None  # Derived from the Idempotency-Key.
    _parsed_user_id: str | None = None

    @property
    def claimed_user_id(self) -> str:
        """Not validated: only for serializing the user's requests."""
        if self.principal.challenge:
            return self.principal.challenge.user_id
        return b"".join(self.upload.get_parts("user_id"))[:1000].decode(errors="replace")

    def parse_form[T: BaseModel](self, form_type: type[T]) -> T:
        """A token fixes every text part but the phone's own. The form may repeat a value, but not change it."""
        parts = self.upload.decode_text_parts()
        values = {name: value for name, value in parts.items() if value or name in _NON_EMPTY_PARTS}
        if challenge := self.principal.challenge:
            challenge.check_pending()
            any_profile = str(challenge.parsed_options.any_profile).lower()
            fixed = {name: value for name, value in vars(challenge).items() if value} | {"any_profile": any_profile}
            for name, value in values.items():
                if name not in _PHONE_PARTS and value != fixed.get(name):
                    detail = f"The token was issued for another `{name}`. Omit that part."
                    raise EarkeyError("challenge_mismatch", detail, part=name)
            values |= {name: fixed[name] for name in form_type.model_fields if name in fixed}
        form = validate_fields(form_type, values)
        self._parsed_user_id = values["user_id"]
        return form

    def store_result(self, connection: TenantConnection, user_pk: str, result: BaseModel) -> None:
        """Consume the token and store the response, in the transaction that holds the outcome."""
        document = result.model_dump_json()
        if self.principal.challenge:
            challenge_repository.consume_challenge(connection, self.principal.challenge.id, document)
        if self.response_id:
            response = idempotency.StoredResponse(self._request_digest, document)
            idempotency.store_response(connection, self.response_id, user_pk, response)

    def recover_result[T: BaseModel](self, database: Database, error: Exception, result_type: type[T]) -> T:
        """The stored result if this attempt is a retry. Otherwise audits `error` and raises it."""
        if self.response_id:
            with database.read(self.principal.tenant.id) as connection:
                stored = idempotency.find_response(connection, self.response_id)
            if stored and stored.request_digest != self._request_digest:
                detail = "This Idempotency-Key was used for other parts. Use a new key for each attempt."
                raise EarkeyError("idempotency_conflict", detail, part="Idempotency-Key")
            if stored:
                return result_type.model_validate_json(stored.document)
        if isinstance(error, EarkeyError) and error.status not in (401, 503):
            self._record_error(database, error)
        raise error

    @cached_property
    def _request_digest(self) -> str:
        return f"{self.purpose} {self.upload.digest}"

    def _record_error(self, database: Database, error: EarkeyError) -> None:
        principal, challenge = self.principal, self.principal.challenge
        with database.write(principal.tenant.id) as connection:
            if challenge and error.status == 422:
                request_key = self.response_id and self.response_id + self._request_digest
                challenge_repository.increment_error_count(connection, challenge.id, request_key)
            record_event(
                connection,
                f"{self.purpose}.refused",
                principal.key_id,
                user_id=challenge.user_id if challenge else self._parsed_user_id,
                outcome=error.code,
                message=error.detail,
                **principal.audit_detail,
            )
