"""Progress and notices on standard error, so that standard output holds only the result."""

from collections.abc import Iterable, Sequence

import rich.progress
from rich.console import Console
from rich.markup import escape


def track_progress[Item](items: Sequence[Item], description: str) -> Iterable[Item]:
    """Shows a progress bar on a terminal, and prints `description` once otherwise."""
    console = Console(stderr=True)
    if console.is_terminal:
        return rich.progress.track(items, escape(description), console=console, transient=True)
    print_notice(description)
    return items


def print_notice(message: str) -> None:
    Console(stderr=True).print(message, markup=False, highlight=False, emoji=False, soft_wrap=True)
