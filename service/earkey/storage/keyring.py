"""Master keys, which wrap each tenant's and each user's data key. The database holds only their ids."""

import base64
import hmac
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import sqlalchemy as sa

from earkey.errors import EarkeyError
from earkey.settings import Settings
from earkey.storage.encryption import KEY_BYTES, Key
from earkey.storage.tables import master_keys

_SELECT_ACTIVE_IDS = sa.select(master_keys.c.id).order_by(master_keys.c.number.desc())


class KeyOwner(Protocol):
    @property
    def master_key_id(self) -> str: ...
    @property
    def wrapped_key(self) -> bytes: ...


@dataclass(frozen=True)
class WrappedKey:
    master_key_id: str
    wrapped_key: bytes


def list_active_key_ids(connection: sa.Connection) -> list[str]:
    """Newest first. There are two during a rotation."""
    return list(connection.scalars(_SELECT_ACTIVE_IDS))


class Keyring:
    def __init__(self, settings: Settings) -> None:
        if settings.database_url and settings.master_key is None:
            raise EarkeyError(
                "invalid_setting",
                "EARKEY_DATABASE_URL needs EARKEY_MASTER_KEY. Make one with `openssl rand -base64 32` and back it up.",
            )
        self._settings = settings
        self.file: Path | None = None if settings.master_key else settings.data_dir / "master.key"
        self.secrets = self._load_secrets()

    def initialize(self, connection: sa.Connection) -> None:
        """Register the master key of a new database, or check that of an existing one."""
        self.secrets = self._load_secrets()
        if not list_active_key_ids(connection):
            key_id = next(iter(self.secrets), None) or self.generate_master_key()
            connection.execute(master_keys.insert().values(id=key_id, number=1))
        self.require_active_keys(connection)

    def require_active_keys(self, connection: sa.Connection) -> None:
        for key_id in list_active_key_ids(connection):
            self._get_master_key(key_id)

    def generate_data_key(self, connection: sa.Connection, *owner: str) -> WrappedKey:
        return self._wrap_key(os.urandom(KEY_BYTES), list_active_key_ids(connection)[0], owner)

    def unwrap_key(self, record: KeyOwner, *owner: str) -> Key:
        return Key(self._get_master_key(record.master_key_id).decrypt(record.wrapped_key, *owner), *owner)

    def rewrap_key(self, record: KeyOwner, key_id: str, *owner: str) -> WrappedKey:
        secret = self._get_master_key(record.master_key_id).decrypt(record.wrapped_key, *owner)
        return self._wrap_key(secret, key_id, owner)

    def generate_master_key(self) -> str:
        """Append a key to the key file and return its id."""
        secret = os.urandom(KEY_BYTES)
        self._save_secrets([*self._load_secrets().values(), secret])
        return _compute_key_id(secret)

    def delete_master_keys(self, key_ids: list[str]) -> None:
        self._save_secrets(secret for key_id, secret in self._load_secrets().items() if key_id not in key_ids)

    def _wrap_key(self, secret: bytes, key_id: str, owner: tuple[str, ...]) -> WrappedKey:
        return WrappedKey(key_id, self._get_master_key(key_id).encrypt(secret, *owner))

    def _get_master_key(self, key_id: str) -> Key:
        if key_id not in self.secrets:
            self.secrets = self._load_secrets()  # A rotation may have added it to the file.
        if key_id not in self.secrets:
            source = self.file or "EARKEY_MASTER_KEY (or, during a rotation, EARKEY_NEXT_MASTER_KEY)"
            raise EarkeyError(
                "wrong_master_key",
                f"Wrong master key: this database is encrypted under key {key_id}, which is not in {source}. "
                "Restore the key that it was written with.",
            )
        return Key(self.secrets[key_id])

    def _load_secrets(self) -> dict[str, bytes]:
        if self.file:
            lines = self.file.read_text().split() if self.file.exists() else []
            secrets = [_decode_secret(line, f"The master key in {self.file}") for line in lines]
        else:
            values = {"MASTER_KEY": self._settings.master_key, "NEXT_MASTER_KEY": self._settings.next_master_key}
            secrets = [_decode_secret(key.get_secret_value(), f"EARKEY_{name}") for name, key in values.items() if key]
        return {_compute_key_id(secret): secret for secret in secrets}

    def _save_secrets(self, secrets: Iterable[bytes]) -> None:
        """Atomic and durable, so that no data is encrypted under a key that a crash could lose."""
        assert self.file
        temporary_path = self.file.with_suffix(".tmp")
        with open(temporary_path, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.writelines(base64.b64encode(secret) + b"\n" for secret in secrets)
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(self.file)
        directory = os.open(self.file.parent, os.O_RDONLY)
        os.fsync(directory)
        os.close(directory)
        self.secrets = self._load_secrets()


def _compute_key_id(secret: bytes) -> str:
    return hmac.new(secret, b"earkey master key id", "sha256").hexdigest()[:16]


def _decode_secret(encoded: str, source: str) -> bytes:
    try:
        secret = base64.b64decode(encoded.strip(), validate=True)
    except ValueError:
        secret = b""
    if len(secret) != KEY_BYTES:
        raise EarkeyError(
            "invalid_setting", f"{source} must be {KEY_BYTES} bytes in base64. Make one with `openssl rand -base64 32`."
        )
    return secret
