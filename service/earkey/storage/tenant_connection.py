"""The tenant filter. Statements built here include it, and a `TenantConnection` executes no others."""

from dataclasses import dataclass, field, fields
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from earkey.storage.tables import tenants

type Row = sa.Row[*tuple[Any, ...]]

_TENANT_ID = sa.bindparam("tenant", type_=sa.String)


def _mark_filtered[T: sa.Executable](statement: T) -> T:
    return statement.execution_options(tenant_filtered=True)


def _build_filter(table: sa.Table) -> sa.ColumnElement[bool]:
    return (table.c.id if table is tenants else table.c.tenant_id) == _TENANT_ID


def get_record_columns(table: sa.Table, record_type: Any) -> list[sa.Column[Any]]:
    """The columns of `table` for the fields of a dataclass, in order, so that `record_type(*row)` builds a record."""
    return [table.c[record_field.name] for record_field in fields(record_type) if record_field.name in table.c]


def select(table: sa.Table, *columns: Any) -> sa.Select[*tuple[Any, ...]]:
    """`columns`, or all columns, of the tenant's rows in `table`."""
    return _mark_filtered(sa.select(*(columns or table.c)).select_from(table).where(_build_filter(table)))


def insert(table: sa.Table) -> sa.Insert:
    return _mark_filtered(sa.insert(table).values(tenant_id=_TENANT_ID))


def update(table: sa.Table) -> sa.Update:
    return _mark_filtered(sa.update(table).where(_build_filter(table)))


def delete(table: sa.Table) -> sa.Delete:
    return _mark_filtered(sa.delete(table).where(_build_filter(table)))


@dataclass(frozen=True)
class TenantConnection:
    unfiltered: sa.Connection
    tenant_id: str
    commit_log_events: list[dict[str, Any]] = field(default_factory=list)  # Logged if the transaction commits.

    def execute(self, statement: sa.Executable, /, **parameters: Any) -> sa.CursorResult[*tuple[Any, ...]]:
        if not statement.get_execution_options().get("tenant_filtered"):
            raise TypeError("Build the statement with earkey.storage.tenant_connection, which adds the tenant filter.")
        return self.unfiltered.execute(statement, {**parameters, "tenant": self.tenant_id})

    def insert_rows(self, table: sa.Table, rows: list[dict[str, Any]]) -> None:
        if rows:
            self.unfiltered.execute(sa.insert(table), [{**row, "tenant_id": self.tenant_id} for row in rows])

    def upsert_row(self, table: sa.Table, row: dict[str, Any], on_conflict: dict[str, Any]) -> Row:
        """Insert `row`, or apply `on_conflict` to the row that has its primary key. Returns the stored row."""
        dialect = postgresql if self.unfiltered.dialect.name == "postgresql" else sqlite
        statement = (
            dialect.insert(table)
            .values({**row, "tenant_id": self.tenant_id})
            .on_conflict_do_update(
                index_elements=table.primary_key.columns, set_=on_conflict, where=_build_filter(table)
            )
            .returning(*table.c)
        )
        return self.unfiltered.execute(statement, {"tenant": self.tenant_id}).one()
