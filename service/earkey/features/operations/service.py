"""Readiness and metrics."""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass

import sqlalchemy as sa
from prometheus_client import REGISTRY, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from earkey.storage.database import DATABASE_ERRORS, Database, build_unavailable_error
from earkey.storage.tables import calibrations


@dataclass(eq=False)
class _CalibrationAgeCollector(Collector):
    """Reads the database at each scrape, so every worker reports the same value."""

    database: Database

    def collect(self) -> Iterator[GaugeMetricFamily]:
        age = GaugeMetricFamily("earkey_calibration_age_seconds", "Age of the newest calibration.", labels=["tenant"])
        newest = sa.select(calibrations.c.tenant_id, sa.func.max(calibrations.c.created_at)).group_by("tenant_id")
        try:
            with self.database.engine.connect() as connection:
                for tenant_id, built_at in connection.execute(newest):
                    age.add_metric([tenant_id], time.time() - built_at)
        except DATABASE_ERRORS:
            return  # The other metrics must stay available while the database is down.
        yield age


def check_readiness(database: Database) -> None:
    with database.engine.connect() as connection:
        database.keyring.require_active_keys(connection)
        if not database.backend.is_writable(connection):
            raise build_unavailable_error("is read-only")


def render_metrics(database: Database) -> bytes:
    registry = CollectorRegistry()
    registry.register(MultiProcessCollector(None) if "PROMETHEUS_MULTIPROC_DIR" in os.environ else REGISTRY)  # type: ignore[no-untyped-call]
    registry.register(_CalibrationAgeCollector(database))
    return generate_latest(registry)
