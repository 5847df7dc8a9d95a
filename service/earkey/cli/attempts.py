"""`earkey enroll` and `earkey verify`."""

from dataclasses import asdict
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from earkey.cli.output import EXIT_NOT_ACCEPTED, AsJson, print_record
from earkey.cli.remote import DEFAULT_URL, ApiKey, Profile, Url, connect

if TYPE_CHECKING:
    from earkey.cli.device_key import DeviceKey
    from earkey_client import Client

_CHECK_BATCH_SIZE = 10
_MAX_VIDEO_FRAMES = 30
_GESTURE_HELP = "Gesture JSON, a table, or a sensor app's export (file, directory or zip)."
_CLIP_HELP = "A JPEG of vertically stacked frames, for the liveness check."
_CLIP_TIMES_HELP = "A JSON array with the time of each frame of --clip."


def _file_option(help_text: str) -> object:
    return typer.Option(exists=True, dir_okay=False, help=help_text)


UserId = Annotated[str | None, typer.Argument(help="Omit it when --api-key is a challenge token.")]
Ears = Annotated[list[Path] | None, _file_option("A photo or short video. Repeatable.")]


def enroll(
    api_key: ApiKey,
    user_id: UserId = None,
    ear: Ears = None,
    gesture: Annotated[list[Path] | None, typer.Option(exists=True, help=f"{_GESTURE_HELP} Repeatable.")] = None,
    clip: Annotated[list[Path] | None, _file_option(f"{_CLIP_HELP} Repeatable, in the order of --gesture.")] = None,
    clip_times: Annotated[list[Path] | None, _file_option(f"{_CLIP_TIMES_HELP} Repeatable.")] = None,
    consent: Annotated[str | None, typer.Option(help="Your reference to the user's consent.")] = None,
    profile: Profile = None,
    mode: Annotated[Literal["create", "add", "replace"] | None, typer.Option(help="[default: create]")] = None,
    device_key: Annotated[
        Path | None, _file_option("Bind the profile to this P-256 private key (PEM). Only its public key is sent.")
    ] = None,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Enroll a user from 2 to 10 ears and 3 to 10 gestures."""
    from earkey.tools.sensor_import import read_recording

    gestures = [read_recording(path) for path in gesture or ()]
    with connect(url, api_key) as client:
        result = client.enroll(
            user_id,
            ears=[_read_photo(client, path) for path in ear or ()],
            gestures=gestures,
            clips=clip or (),
            clip_times=clip_times or (),
            consent=consent,
            profile=profile,
            mode=mode,
            device_key=_load_device_key(device_key).export_public_key() if device_key else None,
        )
    for skipped in result.skipped:
        path = ((ear if skipped.part == "ear" else gesture) or [])[skipped.index]
        typer.echo(f"Skipped {path}: {skipped.detail} ({skipped.code})", err=True)
    print_record(asdict(result) if as_json else asdict(result) | {"skipped": len(result.skipped)}, as_json)


def verify(
    api_key: ApiKey,
    gesture: Annotated[Path, typer.Option(exists=True, help=_GESTURE_HELP)],
    user_id: UserId = None,
    ear: Ears = None,
    clip: Annotated[Path | None, _file_option(_CLIP_HELP)] = None,
    clip_times: Annotated[Path | None, _file_option(_CLIP_TIMES_HELP)] = None,
    profile: Profile = None,
    any_profile: Annotated[bool, typer.Option("--any-profile", help="Match all of the user's profiles.")] = False,
    device_key: Annotated[
        Path | None, _file_option("Sign with this P-256 private key (PEM). Requires a challenge token.")
    ] = None,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Verify a user. Exits with 0 on accept, 1 on reject and 2 on an error."""
    from earkey.tools.sensor_import import read_recording

    gesture_document = read_recording(gesture)
    with connect(url, api_key) as client:
        result = client.verify(
            user_id,
            ear=[_read_photo(client, path) for path in ear or ()],
            gesture=gesture_document,
            clip=clip,
            clip_times=clip_times,
            profile=profile,
            any_profile=any_profile,
            signer=_load_device_key(device_key).sign if device_key else None,
        )
    print_record({name: value for name, value in asdict(result).items() if value is not None}, as_json)
    raise typer.Exit(0 if result.accepted else EXIT_NOT_ACCEPTED)


def _load_device_key(path: Path) -> DeviceKey:
    from earkey.cli.device_key import DeviceKey

    return DeviceKey(path)


def _read_photo(client: Client, path: Path) -> bytes:
    """Return the file's bytes or, for a video, the frame with the highest quality according to the service."""
    from earkey.tools.sensor_import.video import extract_video_frames, is_video

    if not is_video(path):
        return path.read_bytes()
    frames = extract_video_frames(path, limit=_MAX_VIDEO_FRAMES)
    batches = batched(frames, _CHECK_BATCH_SIZE, strict=False)
    reports = [report for batch in batches for report in client.check_samples(ears=batch).ears]
    qualities = {index: report.quality or 0.0 for index, report in enumerate(reports) if report.usable}
    # If no frame is usable, send the middle one, so that the service reports the error as it does for a photo.
    return frames[max(qualities, key=qualities.__getitem__, default=len(frames) // 2)]
