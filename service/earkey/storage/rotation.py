"""Master key rotation. It runs while the service is up, and resumes after an interruption."""

from dataclasses import asdict

import sqlalchemy as sa
from cryptography.exceptions import InvalidTag

from earkey.errors import EarkeyError
from earkey.storage.database import Database
from earkey.storage.keyring import WrappedKey, list_active_key_ids
from earkey.storage.tables import master_keys, tenants, users

BATCH_SIZE = 200


def rotate_master_key(database: Database) -> str:
    """Returns the new key's id. The retired key stays in the key file, since earlier backups need it."""
    new_key_id, old_key_id = _activate_next_key(database)
    while True:
        while any(rewrap_batch(database, table, old_key_id, new_key_id) for table in (tenants, users)):
            pass
        try:
            with database.backend.begin() as connection:
                connection.execute(master_keys.delete().where(master_keys.c.id == old_key_id))
        except sa.exc.IntegrityError:
            continue  # An enrollment that began before the rotation has just committed.
        return new_key_id


def prune_master_keys(database: Database) -> list[str]:
    """Delete from the key file the keys that the database no longer uses. Returns their ids."""
    keyring = database.keyring
    if keyring.file is None:
        raise EarkeyError("invalid_setting", "There is no key file to prune: the key comes from EARKEY_MASTER_KEY.")
    with database.backend.begin() as connection:
        active_key_ids = list_active_key_ids(connection)
        retired_key_ids = [key_id for key_id in keyring.secrets if key_id not in active_key_ids]
        keyring.delete_master_keys(retired_key_ids)
    return retired_key_ids


def rewrap_batch(database: Database, table: sa.Table, old_key_id: str, new_key_id: str) -> int:
    """One transaction for each row, so that the rotation never holds one tenant's lock while it waits for another's."""
    with database.engine.connect() as connection:
        rows = connection.execute(table.select().where(table.c.master_key_id == old_key_id).limit(BATCH_SIZE)).all()
    for row in rows:
        owner = (row.id,) if table is tenants else (row.tenant_id, row.id)
        try:
            rewrapped = database.keyring.rewrap_key(WrappedKey(old_key_id, row.wrapped_key), new_key_id, *owner)
        except InvalidTag:
            name = f"tenant {row.id}" if table is tenants else f"user {row.user_id!r} of tenant {row.tenant_id}"
            detail = f"The data key of {name} is damaged. Restore that row or erase it, then run this again."
            raise EarkeyError("damaged_key", detail) from None
        with database.backend.begin() as connection:
            connection.execute(table.update().where(table.c.id == row.id), asdict(rewrapped))
    return len(rows)


def _activate_next_key(database: Database) -> tuple[str, str]:
    """Make the next key the one that wraps new data keys, unless an interrupted run has. Returns (new, old) ids."""
    keyring = database.keyring
    with database.backend.begin() as connection:
        active_key_ids = list_active_key_ids(connection)
        if len(active_key_ids) == 2:
            return active_key_ids[0], active_key_ids[1]
        new_key_id = keyring.generate_master_key() if keyring.file else list(keyring.secrets)[-1]
        if new_key_id == active_key_ids[0]:
            raise EarkeyError(
                "invalid_setting",
                "There is no new master key to rotate to. Set EARKEY_NEXT_MASTER_KEY on every replica, then here.",
            )
        next_number = sa.select(sa.func.max(master_keys.c.number) + 1).scalar_subquery()
        connection.execute(master_keys.insert().values(id=new_key_id, number=next_number))
        return new_key_id, active_key_ids[0]
