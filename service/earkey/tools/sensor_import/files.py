"""Reads one recording from a file, a directory or a zip archive, within a size limit."""

import codecs
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from pathlib import Path, PurePath
from typing import IO

from earkey.errors import EarkeyError

MAX_BYTES = 32 * 1024 * 1024  # Ten sensors for 30 s at 500 Hz are 15 MB.
MAX_FILES = 200

_TABLE_SUFFIXES = {".csv", ".tsv", ".txt"}
_ZIP_SIGNATURES = (b"PK\x03", b"PK\x05")
_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_CSV_REMEDIATION = "Export the recording as CSV."

type Opener = Callable[[], IO[bytes]]


def read_source(path: Path) -> bytes | dict[str, str]:
    """The bytes of a JSON document, or the text of each table by file name."""
    try:
        if path.is_dir():
            files = (file for file in sorted(chain(path.glob("*"), path.glob("*/*"))) if file.is_file())
            return _read_tables((file.relative_to(path), _make_opener(file)) for file in files)
        with path.open("rb") as file:
            prefix = file.read(512).removeprefix(codecs.BOM_UTF8).lstrip()
        if prefix.startswith(_ZIP_SIGNATURES):
            return _read_zip(path)
        if prefix.startswith(_XLS_SIGNATURE):
            raise _build_unreadable_error(f"This is an Excel workbook. {_CSV_REMEDIATION}")
        if re.match(rb"\[\s*\{", prefix):
            raise _build_unreadable_error(
                f"This is a JSON array, as Sensor Logger writes, not a gesture document. {_CSV_REMEDIATION}"
            )
        data = _read_bounded(_make_opener(path), MAX_BYTES)
        return data if prefix.startswith(b"{") or path.suffix.lower() == ".json" else {path.name: _decode_text(data)}
    except OSError as error:
        raise _build_unreadable_error(f"{error.strerror or 'The file cannot be read'}.") from None


def _read_zip(path: Path) -> dict[str, str]:
    try:
        with zipfile.ZipFile(path) as archive:
            if "[Content_Types].xml" in archive.namelist() or "mimetype" in archive.namelist():
                raise _build_unreadable_error(f"This is a spreadsheet. {_CSV_REMEDIATION}")
            members = archive.infolist()
            # zipfile bounds the output of one read only for these two methods.
            if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
                raise _build_unreadable_error(
                    "The zip's compression method is not deflate. Extract it and give the directory."
                )
            return _read_tables(
                (PurePath(one.filename.replace("\\", "/")), partial(archive.open, one)) for one in members
            )
    except zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError:
        raise _build_unreadable_error("The zip is corrupt, truncated or encrypted. Export it again.") from None


def _read_tables(members: Iterable[tuple[PurePath, Opener]]) -> dict[str, str]:
    texts: dict[str, str] = {}
    remaining_bytes = MAX_BYTES
    for path, opener in members:
        # macOS adds a hidden metadata file for each member of a zip.
        if path.suffix.lower() in _TABLE_SUFFIXES and not path.name.startswith("."):
            data = _read_bounded(opener, remaining_bytes)
            remaining_bytes -= len(data)
            texts[path.as_posix()] = _decode_text(data)
            if len(texts) > MAX_FILES:
                raise _build_too_large_error()
    return texts


def _make_opener(path: Path) -> Opener:
    return lambda: path.open("rb")


def _read_bounded(opener: Opener, max_bytes: int) -> bytes:
    with opener() as file:
        data = file.read(max_bytes + 1)
    if len(data) > max_bytes:
        raise _build_too_large_error()
    return data


def _decode_text(data: bytes) -> str:
    """NFKC maps full-width digits and brackets to ASCII."""
    return unicodedata.normalize("NFKC", data.decode("utf-8-sig", errors="replace"))


def _build_unreadable_error(detail: str) -> EarkeyError:
    return EarkeyError("unreadable_recording", detail)


def _build_too_large_error() -> EarkeyError:
    return EarkeyError(
        "recording_too_large",
        f"A recording is at most {MAX_FILES} tables and {MAX_BYTES >> 20} MB uncompressed. Give one gesture at a time.",
    )
