"""The AWE dataset's `annotations.json`, one in each subject directory."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from earkey.errors import EarkeyError


class _PhotoAnnotation(BaseModel):
    file: str
    overlap: int  # Occlusion: 0 none, 1 partial, 2 heavy.


class _Annotations(BaseModel):
    data: dict[str, _PhotoAnnotation]


def read_occlusion_labels(subject_directory: Path) -> dict[str, bool]:
    """Whether the ear is occluded, by file name. Empty if the directory has no annotations."""
    path = subject_directory / "annotations.json"
    if not path.is_file():
        return {}
    try:
        annotations = _Annotations.model_validate_json(path.read_text("utf-8-sig", errors="replace"))
    except ValidationError as error:
        first_error = error.errors()[0]
        location = ".".join(map(str, first_error["loc"])) or "the file"
        raise EarkeyError("bad_data_set", f"{path} is not in AWE's format: {location}: {first_error['msg']}.") from None
    return {photo.file: photo.overlap > 0 for photo in annotations.data.values()}
