"""The schema. Times are Unix timestamps. Where a column has a `key`, that is its name in Python."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    UniqueConstraint,
    text,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

# Byte order on Postgres too, so that paging is the same on both databases and under every locale.
Text = String().with_variant(String(collation="C"), "postgresql")


def _make_column(name: str, column_type: Any, *constraints: Any, **options: Any) -> Column[Any]:
    return Column(name, column_type, *constraints, **{"nullable": False, **options})


def _make_id_column() -> Column[Any]:
    return _make_column("id", Text, primary_key=True)


def _make_parent_column(name: str, parent: str, **options: Any) -> Column[Any]:
    return _make_column(name, Text, ForeignKey(f"{parent}.id", ondelete="CASCADE"), **options)


def _make_ciphertext_column() -> Column[Any]:
    return _make_column("sealed", LargeBinary, key="ciphertext")


def _make_tenant_column(**options: Any) -> Column[Any]:
    """Without a foreign key, which would take a share lock on the tenant row in every request."""
    return _make_column("tenant_id", Text, **options)


def _make_key_columns() -> tuple[Column[Any], Column[Any]]:
    # The foreign key prevents retiring a master key while it still wraps a key.
    return _make_column("master_key_id", Text, ForeignKey("master_keys.id"), index=True), _make_column(
        "wrapped_key", LargeBinary
    )


master_keys = Table("master_keys", metadata, _make_id_column(), _make_column("number", Integer, unique=True))

tenants = Table(
    "tenants",
    metadata,
    _make_id_column(),
    _make_column("name", Text, unique=True),
    *_make_key_columns(),
    _make_column("policy_version", Integer),
    _make_column("user_count", BigInteger),
    _make_column("enrolments", BigInteger, key="enrollment_count"),  # Cumulative.
    _make_column("enrolled_at", Double),
    _make_column("cohort_epoch", Integer),  # Incremented when a cohort member is erased.
    _make_column("created_at", Double),
)

policies = Table(
    "policies",
    metadata,
    _make_parent_column("tenant_id", "tenants", primary_key=True),
    _make_column("version", Integer, primary_key=True, autoincrement=False),
    _make_column("document", Text),
    _make_column("actor", Text),
    _make_column("created_at", Double),
)

origins = Table(
    "origins",
    metadata,
    _make_column("origin", Text, primary_key=True),
    _make_parent_column("tenant_id", "tenants", primary_key=True),
)

api_keys = Table(
    "api_keys",
    metadata,
    _make_id_column(),
    _make_parent_column("tenant_id", "tenants", index=True),
    _make_column("name", Text),
    _make_column("secret_hash", LargeBinary, unique=True),
    _make_column("prefix", Text),
    _make_column("scopes", Text),  # Separated by spaces.
    _make_column("rate_limit", Integer),
    _make_column("created_at", Double),
    _make_column("revoked_at", Double, nullable=True),
    _make_column("expires_at", Double, nullable=True),  # A rotation's grace period shortens it.
    _make_column("original_expires_at", Double, nullable=True),
)

rate_windows = Table(
    "rate_windows",
    metadata,
    _make_id_column(),
    _make_tenant_column(),
    _make_column("minute", BigInteger, index=True),
    _make_column("used", Integer),
)

users = Table(
    "users",
    metadata,
    _make_id_column(),  # Random, so the first n by id are a uniform sample. Other tables call it `user_pk`.
    _make_parent_column("tenant_id", "tenants"),
    _make_column("user_id", Text),  # The tenant's identifier for the user.
    *_make_key_columns(),
    _make_column("failures", Integer),  # Consecutive.
    _make_column("failed_at", JSON),  # The latest failures, oldest first.
    _make_column("locked", Boolean),
    _make_column("created_at", Double),
    _make_column("active_at", Double),
    UniqueConstraint("tenant_id", "user_id"),
    Index(None, "tenant_id", "id"),
    Index(None, "tenant_id", "active_at"),
)

profiles = Table(
    "profiles",
    metadata,
    _make_id_column(),
    _make_tenant_column(),
    _make_parent_column("subject", "users", key="user_pk"),
    _make_column("name", Text),
    _make_column("consent", Text),
    _make_column("consented_at", Double),
    _make_column("has_gyroscope", Boolean),
    _make_column("revision", Integer),
    _make_column("adapted_at", Double),
    _make_column("refresh_at", Double, nullable=True),  # Set while an adapted gesture is not yet in the template.
    _make_column("created_at", Double),
    _make_column("device_key", LargeBinary, nullable=True),  # SubjectPublicKeyInfo DER. Empty if the key was revoked.
    _make_column("device_binding_id", Text, nullable=True),  # Identifies this use of `device_key` in the erasure log.
    UniqueConstraint("user_pk", "name"),
    Index(
        None, "refresh_at", sqlite_where=text("refresh_at IS NOT NULL"), postgresql_where=text("refresh_at IS NOT NULL")
    ),
)

samples = Table(
    "samples",
    metadata,
    _make_id_column(),
    _make_tenant_column(),
    _make_parent_column("profile_id", "profiles", index=True),
    _make_column("position", Integer),
    _make_column("trait", Text, key="modality"),
    _make_column("origin", Text),
    _make_column("created_at", Double),
    _make_ciphertext_column(),
)

templates = Table(
    "templates",
    metadata,
    _make_parent_column("profile_id", "profiles", primary_key=True),
    _make_column("model_hash", Text, primary_key=True),
    _make_tenant_column(),
    _make_column("generation_id", Text, key="calibration_id"),
    _make_column("revision", Integer),
    _make_ciphertext_column(),
)

replay_hashes = Table(
    "fingerprints",
    metadata,
    _make_parent_column("subject", "users", key="user_pk", primary_key=True),
    _make_column("origin", Text, primary_key=True),
    _make_column("page", Integer, primary_key=True, autoincrement=False),
    _make_tenant_column(),
    _make_ciphertext_column(),
)

calibrations = Table(
    "generations",
    metadata,
    _make_id_column(),
    _make_parent_column("tenant_id", "tenants", index=True),
    _make_column("engine", Text),
    _make_column("model_hash", Text),
    _make_column("cohort_size", Integer),
    _make_column("cohort_epoch", Integer),
    _make_column("due_at_enrolments", BigInteger, key="due_at_enrollment_count"),
    _make_column("created_at", Double),
    _make_ciphertext_column(),  # The calibration, under the tenant's key.
)

cohort_members = Table(
    "cohort_members",
    metadata,
    _make_parent_column("generation_id", "generations", key="calibration_id", primary_key=True),
    _make_parent_column("profile_id", "profiles", primary_key=True, index=True),
    _make_tenant_column(),
    _make_ciphertext_column(),  # The member's features, under the member's own key.
)

# One pointer for each model, so that replicas of two releases each follow their own.
calibration_pointers = Table(
    "pointers",
    metadata,
    _make_parent_column("tenant_id", "tenants", primary_key=True),
    _make_column("model_hash", Text, primary_key=True),
    _make_column("generation_id", Text, key="calibration_id", nullable=True),
    _make_column("lease_holder", Text, nullable=True),
    _make_column("lease_until", Double),
    _make_column("served_at", Double),
)

challenges = Table(
    "challenges",
    metadata,
    _make_id_column(),
    _make_tenant_column(),
    _make_column("token_hash", LargeBinary, unique=True),
    _make_column("key_id", Text),
    _make_column("user_id", Text),
    _make_column("purpose", Text),
    _make_column("profile", Text),
    _make_column("mode", Text, nullable=True),
    _make_column("consent", Text, nullable=True),
    _make_column("reference", Text, nullable=True),
    _make_column("refusals", Integer, key="error_count"),
    _make_column("last_refusal", Text, key="last_error_request", nullable=True),
    _make_column("options", Text, server_default="{}"),  # JSON of ChallengeOptions.
    _make_column("cancelled_at", Double, nullable=True),
    _make_column("result", Text, nullable=True),
    _make_column("created_at", Double),
    _make_column("expires_at", Double, index=True),
    Index(None, "tenant_id", "user_id"),
)

stored_responses = Table(
    "answers",
    metadata,
    _make_id_column(),
    _make_tenant_column(),
    _make_parent_column("subject", "users", key="user_pk", index=True),
    _make_column("parts_digest", Text),
    _make_column("result", Text),
    _make_column("expires_at", Double, index=True),
)

audit = Table(
    "audit",
    metadata,
    _make_tenant_column(primary_key=True),
    _make_id_column(),  # Ordered by time.
    _make_column("at", Double),
    _make_column("action", Text),
    _make_column("actor", Text),
    _make_column("user_id", Text, nullable=True),
    _make_column("outcome", Text, nullable=True),
    _make_column("detail", Text),  # JSON.
    Index(None, "tenant_id", "action", "id"),
    Index(None, "tenant_id", "user_id", "id"),
    Index(None, "tenant_id", "outcome", "id"),
)

erasures = Table(
    "erasures",
    metadata,
    _make_id_column(),
    _make_tenant_column(),
    _make_column("kind", Text),
    _make_column("erased_at", Double),
    _make_column("log_pending", Boolean, nullable=True),  # Set until the entry is in a server's log.
    Index(
        None,
        "log_pending",
        sqlite_where=text("log_pending IS NOT NULL"),
        postgresql_where=text("log_pending IS NOT NULL"),
    ),
)
