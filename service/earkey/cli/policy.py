"""`earkey policy`."""

import json
from dataclasses import asdict
from typing import Annotated, Any

import typer

from earkey.cli.output import AsJson, print_json, print_record, print_records
from earkey.cli.remote import DEFAULT_URL, ApiKey, Limit, Url, connect, fetch_items

app = typer.Typer(help="Read, preview, change and restore the policy.", no_args_is_help=True)

_JSON_ONLY_ESTIMATES = {"caveats", "det", "histograms", "scatter"}

Assignments = Annotated[
    list[str], typer.Argument(metavar="FIELD=VALUE...", help="Each VALUE is JSON; the quotes of a string are optional.")
]
Confirm = Annotated[bool, typer.Option("--confirm", help="Save a policy that is weak or that erases users.")]
ExpectedVersion = Annotated[int | None, typer.Option(help="Fail if the live version is not this one.")]


def parse_assignments(assignments: list[str]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for assignment in assignments:
        name, separator, text = assignment.partition("=")
        if not separator or name in fields:
            raise typer.BadParameter(f"Expected FIELD=VALUE, once per field, but got {assignment!r}.")
        try:
            fields[name] = json.loads(text, parse_constant=str)
        except ValueError:
            fields[name] = text
    return fields


@app.command("get")
def get_policy(api_key: ApiKey, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Print the live policy."""
    with connect(url, api_key) as client:
        print_record(asdict(client.get_policy()), as_json)


@app.command("set")
def set_policy(
    assignments: Assignments,
    api_key: ApiKey,
    confirm: Confirm = False,
    expected_version: ExpectedVersion = None,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Change fields of the policy, such as `target_fmr=1e-4 liveness=require`, and print the new version."""
    fields = parse_assignments(assignments) | {"confirm": confirm}
    if expected_version is not None:
        fields["expected_version"] = expected_version
    with connect(url, api_key) as client:
        print_record(asdict(client.update_policy(**fields)), as_json)


@app.command("preview")
def preview_policy(assignments: Assignments, api_key: ApiKey, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Estimate the error rates of a change, without saving it."""
    with connect(url, api_key) as client:
        forecast = client.preview_policy(**parse_assignments(assignments))
    if as_json:
        print_json(asdict(forecast))
        return
    summary = {name: value for name, value in forecast.expected.items() if name not in _JSON_ONLY_ESTIMATES} | {
        "recent_decisions": forecast.recent_decisions,
        "recent_accepted": forecast.recent_accepted,
        "would_change": len(forecast.would_change),
        "would_erase": forecast.would_erase,
    }
    print_record(summary, as_json)
    for caveat in forecast.expected["caveats"]:
        typer.echo(f"Note: {caveat}", err=True)


@app.command("history")
def list_policy_versions(api_key: ApiKey, limit: Limit = 50, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """List the policy's versions, newest first."""
    with connect(url, api_key) as client:
        versions = [asdict(version) for version in fetch_items(client.policy_history, limit)]
    if not as_json:
        policies = [version.pop("policy") for version in versions]
        for version, policy, previous in zip(versions, policies, [*policies[1:], None], strict=False):
            version["changes"] = previous and {name: value for name, value in policy.items() if value != previous[name]}
    print_records(versions, as_json)


@app.command("restore")
def restore_policy(
    version: int,
    api_key: ApiKey,
    confirm: Confirm = False,
    expected_version: ExpectedVersion = None,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Save a copy of an earlier version as the new version."""
    with connect(url, api_key) as client:
        policy = client.restore_policy(version, confirm=confirm, expected_version=expected_version)
    print_record(asdict(policy), as_json)
