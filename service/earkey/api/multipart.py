"""Multipart bodies, parsed in memory: a sample must never reach a temporary file."""

import hashlib
import io
from collections.abc import Collection
from dataclasses import dataclass
from email.message import Message
from functools import cached_property

from fastapi import Request
from multipart import MultipartError, MultipartSegment, PushMultipartParser

from earkey.errors import EarkeyError

MAX_PARTS = 48
MAX_PART_BYTES = 40 << 20  # A 50-megapixel motion photo is about 30 MB.
SAMPLE_PARTS = ("ear", "gesture", "clip", "clip_times")


@dataclass(frozen=True)
class Upload:
    parts: list[tuple[str, bytes]]  # (name, content), in the order sent.

    def get_parts(self, name: str, min_count: int = 0, max_count: int = MAX_PARTS) -> list[bytes]:
        contents = [content for part_name, content in self.parts if part_name == name]
        if len(contents) > max_count:
            detail = f"Send at most {max_count} `{name}` parts, not {len(contents)}."
            raise EarkeyError("too_many_parts", detail, part=name)
        if len(contents) < min_count:
            raise EarkeyError("missing_part", f"The form has no `{name}` part. Add it.", part=name)
        return contents

    def decode_text_parts(self) -> dict[str, str]:
        try:
            return {name: self.get_parts(name, 1, 1)[0].decode() for name, _ in self.parts if name not in SAMPLE_PARTS}
        except UnicodeDecodeError:
            raise EarkeyError("invalid_request", "A text part is not UTF-8. Encode it as UTF-8.") from None

    @cached_property
    def digest(self) -> str:
        """Equal for a retry, whatever its boundary, file names, field order and (randomized) signature."""
        digest = hashlib.sha256()
        for name, content in sorted(self.parts, key=lambda part: part[0]):
            if name != "signature":
                digest.update(f"{name} {len(content)} ".encode())
                digest.update(content)
        return digest.hexdigest()


async def read_upload(request: Request, text_part_names: Collection[str]) -> Upload:
    allowed_names = (*text_part_names, *SAMPLE_PARTS)
    parts: list[tuple[str, bytes]] = []
    name, buffer = "", io.BytesIO()
    try:
        with PushMultipartParser(_get_boundary(request)) as parser:
            async for chunk in request.stream():
                for event in parser.parse(chunk) if chunk else ():
                    if isinstance(event, MultipartSegment):
                        name, buffer = event.name, io.BytesIO()
                        _check_new_part(name, allowed_names, len(parts))
                    elif not event:
                        parts.append((name, buffer.getvalue()))
                    elif buffer.write(event) and buffer.tell() > MAX_PART_BYTES:
                        detail = f"A part exceeds {MAX_PART_BYTES >> 20} MiB. Downscale it; 640 pixels are enough."
                        raise EarkeyError("part_too_large", detail, part=name)
    except MultipartError, UnicodeError:
        detail = "The multipart body is truncated, or does not use the boundary given in Content-Type."
        raise EarkeyError("malformed_body", detail) from None
    return Upload(parts)


def _get_boundary(request: Request) -> str:
    header = Message()  # Unlike the multipart library, it accepts an unquoted boundary that contains `=` or `/`.
    header["content-type"] = request.headers.get("content-type", "")
    if header.get_content_type() != "multipart/form-data" or not (boundary := header.get_boundary()):
        detail = "Send multipart/form-data, and let your HTTP library write the Content-Type with its boundary."
        raise EarkeyError("unsupported_media_type", detail)
    return boundary


def _check_new_part(name: str, allowed_names: Collection[str], part_count: int) -> None:
    if part_count >= MAX_PARTS:
        raise EarkeyError("too_many_parts", f"The request has more than {MAX_PARTS} parts.")
    if name not in allowed_names:
        # Ignoring a misspelled `profile` or `mode` would act on the wrong samples.
        names = ", ".join(f"`{allowed_name}`" for allowed_name in allowed_names)
        raise EarkeyError("unknown_part", f"This route takes only the parts {names}.", part=name[:50])
