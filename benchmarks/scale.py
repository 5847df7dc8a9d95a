"""A tenant of 100,000 users and a million audit rows against one of 100 users, each in a database of its own.

    python benchmarks/scale.py DIRECTORY --ears DIR --gestures DIR --core 1

The large tenant is filled with re-encrypted copies of its first 100 users, about 7 GB in DIRECTORY, which must be
empty. With --postgres, give the small tenant another empty database in --postgres-small.
"""

import statistics
import time
from dataclasses import asdict, replace
from itertools import batched, cycle
from pathlib import Path

import sqlalchemy as sa
from harness import HttpClient, create_parser, create_tenant, enroll_users, prepare_json, print_table, run_server
from workload import PreparedRequest, load_subjects

from earkey.features.tenants.service import list_tenants
from earkey.features.users import repository
from earkey.features.users.sample_repository import load_samples, merge_samples, save_samples
from earkey.storage import tables
from earkey.storage.database import MAINTENANCE_TIMEOUT_SECONDS, Database
from earkey.storage.ids import compute_id_prefix, generate_random_id

SMALL_USER_COUNT = 100
AUDIT_ROWS_PER_USER = 10
BATCH_SIZE = 50
CONSOLE_PATHS = ("/users", "/users?prefix=u7", "/verifications", "/verifications?user_id=u0", "/audit", "/overview")


def fill_tenant(database: Database, user_ids: list[str], user_count: int) -> None:
    """A copy has its own key and samples. Its template is a placeholder of the right size, for another model."""
    keyring, tenant_id, originals = database.keyring, list_tenants(database)[0].id, []
    with database.read(tenant_id) as connection:
        entry = connection.unfiltered.execute(tables.audit.select().where(tables.audit.c.action == "enroll")).first()
        template_bytes = connection.unfiltered.scalar(
            sa.select(sa.func.max(sa.func.length(tables.templates.c.ciphertext)))
        )
        for user_id in user_ids:
            owner = repository.get_user(connection, user_id)
            samples = load_samples(connection, owner.user.unwrap_key(keyring), owner.profiles[0].id)
            originals.append((owner.user, owner.profiles[0], [(sample.modality, sample.content) for sample in samples]))
    assert entry and template_bytes
    template = {"model_hash": "", "calibration_id": "", "revision": 1, "ciphertext": bytes(template_bytes)}
    for batch in batched(zip(range(len(user_ids), user_count), cycle(originals)), BATCH_SIZE, strict=False):
        with database.write(tenant_id) as connection:
            for number, (user, profile, contents) in batch:
                user_pk, profile_id, user_id = generate_random_id(), generate_random_id(), f"copy{number}"
                wrapped_key = keyring.generate_data_key(connection.unfiltered, tenant_id, user_pk)
                copy = replace(user, id=user_pk, user_id=user_id, **asdict(wrapped_key))
                repository.insert_user(connection, copy)
                repository.insert_profile(connection, replace(profile, id=profile_id, user_pk=user_pk))
                save_samples(
                    connection, copy.unwrap_key(keyring), profile_id, [], merge_samples([], "enrolled", contents)
                )
                connection.insert_rows(tables.templates, [template | {"profile_id": profile_id}])
                ids = (
                    compute_id_prefix(time.time() - 3600) + generate_random_id()[:18]
                    for _ in range(AUDIT_ROWS_PER_USER)
                )
                connection.insert_rows(tables.audit, [entry._asdict() | {"id": id_, "user_id": user_id} for id_ in ids])
            connection.unfiltered.execute(tables.tenants.update().values(user_count=batch[-1][0] + 1))
    with database.engine.connect() as unfiltered:
        if unfiltered.dialect.name == "postgresql":
            unfiltered.exec_driver_sql("ANALYZE")  # As autovacuum would have, had the tenant grown over time.


def read_database_bytes(database: Database) -> int:
    sqlite_size = "page_count * page_size FROM pragma_page_count(), pragma_page_size()"
    with database.engine.connect() as connection:
        size = sqlite_size if connection.dialect.name == "sqlite" else "pg_database_size(current_database())"
        return connection.execute(sa.text(f"SELECT {size}")).scalar_one()


def compare_requests(
    clients: list[HttpClient], name: str, method: str, requests: list[PreparedRequest]
) -> list[object]:
    times = [[client.time_request(request, method)[0] for client in clients] for request in requests]
    small_ms, large_ms = map(statistics.median, zip(*times, strict=True))
    return [name, small_ms, large_ms, large_ms / small_ms]


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--postgres-small", metavar="URL")
    parser.add_argument("--users", type=int, default=100_000)
    options = parser.parse_args()
    subjects = load_subjects(options)
    with (
        run_server(options.postgres_small, options.core, options.directory / "small") as small_server,
        run_server(options.postgres, options.core, options.directory / "large") as large_server,
    ):
        clients = [create_tenant(server) for server in (small_server, large_server)]
        users, _ = (enroll_users(client, subjects, SMALL_USER_COUNT) for client in clients)
        database = Database(large_server.settings, MAINTENANCE_TIMEOUT_SECONDS)
        fill_tenant(database, list(users), options.users)

        first, second = (
            [subject.prepare_verification(user_id, index) for user_id, subject in users.items()] for index in (0, 1)
        )
        new_users = dict(zip(range(10), users.values(), strict=False))
        # In the large tenant these users are outside the cohort, so a calibration leaves their templates stale.
        cases = [
            ("`POST /calibration`", "POST", [prepare_json("/calibration")] * 3),
            ("`/verify`, first after a calibration", "POST", first),
            ("`/verify`", "POST", second),
            *((f"`GET {path}`", "GET", [prepare_json(path)] * 20) for path in CONSOLE_PATHS),
            ("`POST /policy/preview`", "POST", [prepare_json("/policy/preview")] * 20),
            ("`/enroll`", "POST", [subject.prepare_enrollment(f"new{index}") for index, subject in new_users.items()]),
            ("`DELETE /users/{id}`", "DELETE", [prepare_json(f"/users/new{index}") for index in new_users]),
        ]
        rows = [compare_requests(clients, *case) for case in cases]
        print_table(("Median ms", f"{SMALL_USER_COUNT} users", f"{options.users:,} users", "Ratio"), rows)
        print(f"On disk: {read_database_bytes(database) / options.users:,.0f} bytes a user.")


if __name__ == "__main__":
    main()
