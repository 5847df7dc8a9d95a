"""`earkey train ear-prior`."""

from pathlib import Path
from typing import Annotated

import typer

from earkey.cli.output import AsJson, print_record


def command(
    people: Annotated[
        list[Path],
        typer.Argument(
            exists=True,
            file_okay=False,
            help="A directory of photos for each subject, none of whom the models were trained on. "
            "Give each camera's subjects their own parent directory.",
        ),
    ],
    out: Annotated[Path, typer.Option(file_okay=False, help="The directory to write the priors to.")],
    models: Annotated[Path | None, typer.Option(help="A directory of ear models, if not the bundled ones.")] = None,
    photos: Annotated[int, typer.Option(min=4, help="The maximum number of photos to use of each subject.")] = 30,
    as_json: AsJson = False,
) -> None:
    """Fit both engines' ear priors, which score a tenant's first users. A model directory needs them."""
    from earkey.biometrics.ear.models import EarModels
    from earkey.tools.training.priors import train_ear_priors

    print_record({"files": train_ear_priors(EarModels(models), people, out, photos)}, as_json)
