"""The replay hashes of the samples that a user enrolled or was accepted with.

A rejected attempt adds none: it may be an impostor's, and must not block the genuine user.
"""

import math
from typing import Literal

import sqlalchemy as sa
from cryptography.exceptions import InvalidTag

from earkey.biometrics.gesture.sample import Gesture
from earkey.biometrics.probe import MAX_BURST
from earkey.biometrics.replay import ReplayHashes, ReplayProbe
from earkey.features.users.repository import find_user_by_pk
from earkey.features.users.sample_repository import load_samples
from earkey.storage import tenant_connection as tenant_sql
from earkey.storage.encryption import Key
from earkey.storage.tables import replay_hashes
from earkey.storage.tenant_connection import TenantConnection
from earkey.telemetry import log

# Stored values, and part of the associated data. "shown" is an accepted verification.
type Origin = Literal["enrolled", "shown"]

# Hashes are stored in pages, so that an attempt reads few rows and rewrites one. Each origin keeps 1,000 or more.
ATTEMPTS_PER_PAGE = 50
MAX_PAGE_COUNT = 21

_CONTEXT = "fingerprints"
_COLUMNS = replay_hashes.c
_OF_USER = _COLUMNS.user_pk == sa.bindparam("user")
_OF_ORIGIN = _OF_USER & (_COLUMNS.origin == sa.bindparam("page_origin"))
_SELECT_PAGES = tenant_sql.select(replay_hashes, _COLUMNS.origin, _COLUMNS.page, _COLUMNS.ciphertext).where(_OF_USER)
_INSERT_PAGE = tenant_sql.insert(replay_hashes)
_UPDATE_PAGE = tenant_sql.update(replay_hashes).where(_OF_ORIGIN, _COLUMNS.page == sa.bindparam("page_number"))
_DELETE_PAGES = tenant_sql.delete(replay_hashes).where(_OF_ORIGIN, _COLUMNS.page <= sa.bindparam("page_number"))


class ReplayHistory:
    """Create it in a write transaction that holds the user's row lock, so that concurrent attempts see each other."""

    def __init__(self, connection: TenantConnection, key: Key, user_pk: str) -> None:
        self._connection, self._key, self._user_pk = connection, key, user_pk
        self._pages: dict[tuple[Origin, int], ReplayHashes] = {}
        is_damaged = False
        for origin, number, ciphertext in connection.execute(_SELECT_PAGES, user=user_pk).all():
            try:
                self._pages[origin, number] = ReplayHashes.from_bytes(key.decrypt(ciphertext, _CONTEXT, origin, number))
            except InvalidTag:
                log.warning("damaged_row", table=replay_hashes.name, id=user_pk)
                self._pages[origin, number], is_damaged = ReplayHashes.concatenate([]), True
        if is_damaged or any(page.is_version_1 for page in self._pages.values()):
            self._rebuild_pages()

    def contains(self, probe: ReplayProbe) -> bool:
        return probe.is_replay(ReplayHashes.concatenate(list(self._pages.values())))

    def add(self, origin: Origin, hashes: ReplayHashes) -> None:
        number = max((number for page_origin, number in self._pages if page_origin == origin), default=0)
        last_page = self._pages.get((origin, number))
        if last_page and _count_attempts(last_page) < ATTEMPTS_PER_PAGE:
            self._save_page(origin, number, ReplayHashes.concatenate([last_page, hashes]))
            return
        self._save_page(origin, number + 1, hashes)
        if number >= MAX_PAGE_COUNT:
            last_expired = number + 1 - MAX_PAGE_COUNT
            self._connection.execute(_DELETE_PAGES, user=self._user_pk, page_origin=origin, page_number=last_expired)

    def _rebuild_pages(self) -> None:
        """Rewrite the pages in the current format, and hash the stored samples again.

        Version 1 knew the ears only uncropped, and a damaged page has lost its hashes.
        """
        for (origin, number), page in list(self._pages.items()):
            self._save_page(origin, number, page)
        owner = find_user_by_pk(self._connection, self._user_pk)
        for profile in owner.profiles if owner else ():
            samples = load_samples(self._connection, self._key, profile.id)
            ears = ReplayHashes.from_stored_ears(sample.content for sample in samples if sample.modality == "ear")
            gestures = [Gesture.from_bytes(sample.content) for sample in samples if sample.modality == "gesture"]
            self.add("enrolled", ReplayHashes.concatenate([ears, ReplayHashes.from_samples([], gestures)]))

    def _save_page(self, origin: Origin, number: int, page: ReplayHashes) -> None:
        ciphertext = self._key.encrypt(page.to_bytes(), _CONTEXT, origin, number)
        if (origin, number) in self._pages:
            self._connection.execute(
                _UPDATE_PAGE, user=self._user_pk, page_origin=origin, page_number=number, ciphertext=ciphertext
            )
        else:
            self._connection.execute(
                _INSERT_PAGE, user_pk=self._user_pk, origin=origin, page=number, ciphertext=ciphertext
            )
        self._pages[origin, number] = page


def _count_attempts(page: ReplayHashes) -> int:
    return max(math.ceil(page.ear_count / MAX_BURST), page.gesture_count)
