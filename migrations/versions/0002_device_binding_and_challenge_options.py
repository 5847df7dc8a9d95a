"""Adds key expiry, device binding and challenge options, and removes erased users' details from the audit log."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

TEXT = sa.String().with_variant(sa.String(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("api_keys", sa.Column("expires_at", sa.Double()))
    op.add_column("api_keys", sa.Column("original_expires_at", sa.Double()))
    op.add_column("profiles", sa.Column("device_key", sa.LargeBinary()))
    op.add_column("profiles", sa.Column("device_binding_id", TEXT))
    op.add_column("challenges", sa.Column("options", TEXT, nullable=False, server_default="{}"))
    op.add_column("challenges", sa.Column("cancelled_at", sa.Double()))
    op.add_column("erasures", sa.Column("log_pending", sa.Boolean()))
    is_pending = sa.text("log_pending IS NOT NULL")
    op.create_index(
        op.f("ix_erasures_log_pending"),
        "erasures",
        ["log_pending"],
        sqlite_where=is_pending,
        postgresql_where=is_pending,
    )
    op.execute("UPDATE erasures SET log_pending = TRUE WHERE kind = 'tenant'")
    _redact_erased_users()


def _redact_erased_users() -> None:
    if op.get_bind().dialect.name == "sqlite":
        redacted = "json_remove(detail, '$.consent', '$.profile')"
        is_same_profile = "json_extract(erasure.detail, '$.profile') = json_extract(audit.detail, '$.profile')"
    else:
        redacted = "CAST(CAST(detail AS jsonb) - 'consent' - 'profile' AS text)"
        is_same_profile = "CAST(erasure.detail AS json) ->> 'profile' = CAST(audit.detail AS json) ->> 'profile'"
    op.execute(
        f"""
        UPDATE audit SET detail = {redacted} WHERE (tenant_id, id) IN (
            SELECT audit.tenant_id, audit.id FROM audit AS erasure JOIN audit
            ON audit.tenant_id = erasure.tenant_id AND audit.user_id = erasure.user_id AND audit.id <= erasure.id
            WHERE erasure.action = 'user.erase' OR (erasure.action = 'profile.erase' AND {is_same_profile})
        )
        """
    )
