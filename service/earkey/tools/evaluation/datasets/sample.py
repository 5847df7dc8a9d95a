"""One photo or gesture of a dataset."""

from collections.abc import Callable
from dataclasses import dataclass

from earkey.errors import EarkeyError


@dataclass(frozen=True, eq=False)
class Sample:
    """Read lazily. Samples compare by identity, because file names repeat between subjects."""

    name: str
    read: Callable[[], bytes]
    session: str | None = None  # Capture session of a gesture, if its file name gives one.
    occluded: bool | None = None  # Occlusion label of a photo, if it is annotated.

    def read_upload(self) -> bytes:
        """The bytes that a client would send. Raises `EarkeyError` if the file cannot be read."""
        try:
            return self.read()
        except OSError as error:
            raise EarkeyError("unreadable_file", f"Cannot read {error.filename}: {error.strerror}.") from None


type SamplesBySubject = dict[str, list[Sample]]  # Subjects and their samples are both sorted by name.
