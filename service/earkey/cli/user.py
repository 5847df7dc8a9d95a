"""`earkey user`."""

from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from earkey.cli.output import AsJson, print_json, print_record, print_records
from earkey.cli.remote import DEFAULT_URL, ApiKey, Limit, Url, connect, fetch_items

if TYPE_CHECKING:
    from earkey_client import User

app = typer.Typer(help="List, unlock, export and erase users.", no_args_is_help=True)


def _summarize_user(user: User) -> dict[str, Any]:
    return {name: value for name, value in vars(user).items() if name != "profiles"}


@app.command("list")
def list_users(
    api_key: ApiKey,
    prefix: Annotated[str | None, typer.Option(help="Only ids that start with this.")] = None,
    limit: Limit = 50,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """List users, ordered by id."""
    with connect(url, api_key) as client:
        users = fetch_items(partial(client.list_users, prefix=prefix), limit)
    print_records([_summarize_user(user) for user in users], as_json)


@app.command("get")
def get_user(user_id: str, api_key: ApiKey, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Print a user's lockout state, profiles and sample ids."""
    with connect(url, api_key) as client:
        user = client.get_user(user_id)
    if as_json:
        print_json(asdict(user))
        return
    print_record(_summarize_user(user), as_json)
    for profile in map(asdict, user.profiles or ()):
        samples = profile.pop("samples")
        typer.echo()
        print_record({"profile": profile.pop("name"), **profile}, as_json)
        print_records(samples, as_json)


@app.command("refusals")
def list_refusals(
    user_id: str, api_key: ApiKey, limit: Limit = 50, url: Url = DEFAULT_URL, as_json: AsJson = False
) -> None:
    """List a user's attempts that got no decision, newest first."""
    with connect(url, api_key) as client:
        refusals = fetch_items(partial(client.list_refusals, user_id), limit)
    print_records([asdict(refusal) for refusal in refusals], as_json)


@app.command("unlock")
def unlock_user(user_id: str, api_key: ApiKey, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Clear a user's lock, delay and failure count."""
    with connect(url, api_key) as client:
        print_record(_summarize_user(client.unlock_user(user_id)), as_json)


@app.command("export")
def export_user(user_id: str, api_key: ApiKey, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Print a user's samples, consent and history. The output is always JSON."""
    with connect(url, api_key) as client:
        print_json(client.export_user(user_id))


@app.command("delete")
def delete_user(
    user_id: str,
    api_key: ApiKey,
    profile: Annotated[str | None, typer.Option(help="Erase only this profile. Fails if it is the last one.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Skip the confirmation prompt.")] = False,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Erase a user, or one profile."""
    if not yes:
        target = f"user {user_id!r}" if profile is None else f"profile {profile!r} of user {user_id!r}"
        typer.confirm(f"Permanently erase {target}?", abort=True, err=True)
    with connect(url, api_key) as client:
        client.delete_user(user_id, profile=profile, keep_user=profile is not None)
    print_record({"erased": "user" if profile is None else "profile", "user_id": user_id, "profile": profile}, as_json)


@app.command("delete-sample")
def delete_sample(
    user_id: str, sample_id: str, api_key: ApiKey, url: Url = DEFAULT_URL, as_json: AsJson = False
) -> None:
    """Erase an added or adapted sample. `earkey user get` lists the ids."""
    with connect(url, api_key) as client:
        client.delete_sample(user_id, sample_id)
    print_record({"erased": "sample", "user_id": user_id, "sample_id": sample_id}, as_json)
