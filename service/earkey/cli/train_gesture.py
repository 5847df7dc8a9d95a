"""`earkey train gesture`."""

from pathlib import Path
from typing import Annotated

import typer

from earkey.cli.output import AsJson, print_record


def command(
    kinds: Annotated[
        list[Path],
        typer.Argument(
            exists=True, file_okay=False, help="A directory for each movement, with a subdirectory for each subject."
        ),
    ],
    out: Annotated[Path, typer.Option(file_okay=False, help="The directory to write the priors to.")],
    as_json: AsJson = False,
) -> None:
    """Fit both engines' gesture priors, which score a tenant's first users."""
    from earkey.tools.training.priors import train_gesture_priors

    print_record({"files": train_gesture_priors(kinds, out)}, as_json)
