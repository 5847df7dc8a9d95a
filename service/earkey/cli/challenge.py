"""`earkey challenge`."""

from dataclasses import asdict
from typing import Annotated, Literal

import typer

from earkey.cli.output import EXIT_NOT_ACCEPTED, AsJson, print_record
from earkey.cli.remote import DEFAULT_URL, ApiKey, Profile, Url, connect

app = typer.Typer(help="Create, read and cancel challenges.", no_args_is_help=True)

_STRICTER = "For this challenge; only stricter than the policy."


@app.command("create")
def create_challenge(
    user_id: str,
    api_key: ApiKey,
    purpose: Literal["verify", "enroll"] = "verify",
    profile: Profile = None,
    any_profile: Annotated[bool, typer.Option("--any-profile", help="Match all of the user's profiles.")] = False,
    reference: Annotated[str | None, typer.Option(help="Your reference, such as a payment id.")] = None,
    description: Annotated[str | None, typer.Option(help="Text that the capture page shows to the user.")] = None,
    return_url: Annotated[str | None, typer.Option(help="One of the policy's allowed_return_urls.")] = None,
    ttl_seconds: Annotated[int | None, typer.Option(help="The lifetime, from 30 to 900.")] = None,
    mode: Annotated[Literal["create", "add", "replace"] | None, typer.Option(help="For enrollment.")] = None,
    consent: Annotated[str | None, typer.Option(help="For enrollment: your reference to the user's consent.")] = None,
    bind_device: Annotated[bool, typer.Option("--bind-device", help="For enrollment: require a device key.")] = False,
    target_fmr: Annotated[float | None, typer.Option(help=_STRICTER)] = None,
    min_ear_score: Annotated[float | None, typer.Option(help=_STRICTER)] = None,
    min_gesture_score: Annotated[float | None, typer.Option(help=_STRICTER)] = None,
    liveness: Annotated[Literal["off", "report", "require"] | None, typer.Option(help=_STRICTER)] = None,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Create a challenge, and print its id, token and capture URL."""
    with connect(url, api_key) as client:
        issued = client.create_challenge(
            user_id,
            purpose,
            profile=profile,
            any_profile=any_profile,
            reference=reference,
            description=description,
            return_url=return_url,
            ttl_seconds=ttl_seconds,
            mode=mode,
            consent=consent,
            bind_device=bind_device,
            target_fmr=target_fmr,
            min_ear_score=min_ear_score,
            min_gesture_score=min_gesture_score,
            liveness=liveness,
        )
    print_record(asdict(issued), as_json)


@app.command("get")
def get_challenge(
    challenge_id: str,
    api_key: ApiKey,
    wait: Annotated[float, typer.Option(min=0, metavar="SECONDS", help="Wait this long while it is pending.")] = 0,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Print a challenge. Exits with 0 if it ended in an accept or an enrollment, 1 if not, and 2 on an error."""
    with connect(url, api_key) as client:
        challenge = client.wait_for_challenge(challenge_id, timeout=wait)
    print_record(asdict(challenge), as_json)
    raise typer.Exit(0 if challenge.accepted or challenge.enrollment else EXIT_NOT_ACCEPTED)


@app.command("cancel")
def cancel_challenge(challenge_id: str, api_key: ApiKey, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Cancel a challenge, so that its token stops working."""
    with connect(url, api_key) as client:
        client.cancel_challenge(challenge_id)
        challenge = client.get_challenge(challenge_id)
    print_record({"id": challenge.id, "status": challenge.status}, as_json)
