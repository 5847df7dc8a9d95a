"""Options and helpers for the commands that call a running service through the SDK."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from earkey.errors import EarkeyError

if TYPE_CHECKING:
    from earkey_client import Client, Page

DEFAULT_URL = "http://127.0.0.1:8000"
_MAX_PAGE_SIZE = 500

Url = Annotated[str, typer.Option(envvar="EARKEY_URL", help="The service's base URL.")]
ApiKey = Annotated[
    str, typer.Option(envvar="EARKEY_API_KEY", help="Prefer the variable: other users can read command lines.")
]
Profile = Annotated[str | None, typer.Option(help="The profile's name, such as one for a second phone or hand.")]
Limit = Annotated[int, typer.Option(min=1, help="The maximum number of rows.")]


@contextmanager
def connect(url: str, api_key: str) -> Iterator[Client]:
    # httpx imports its optional command line, with click, rich and pygments, unless that import fails.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    import earkey_client

    try:
        with earkey_client.Client(url, api_key) as client:
            yield client
    except earkey_client.EarkeyError as error:
        raise EarkeyError("request_failed", str(error)) from None


def fetch_items[Item](fetch_page: Callable[..., Page[Item]], limit: int) -> list[Item]:
    """Follow `next_cursor` until `limit` items are fetched."""

    def iterate_items() -> Iterator[Item]:
        cursor = None
        while True:
            page = fetch_page(cursor=cursor, limit=min(limit, _MAX_PAGE_SIZE))
            yield from page.items
            if not (cursor := page.next_cursor):
                return

    items = list(islice(iterate_items(), limit + 1))
    if len(items) > limit:
        typer.echo(f"Showing the first {limit} rows. Raise --limit for more.", err=True)
    return items[:limit]
