"""`earkey train ear`."""

from pathlib import Path
from typing import Annotated

import typer

from earkey.cli.output import AsJson, print_record
from earkey.errors import EarkeyError


def command(
    people: Annotated[
        list[Path],
        typer.Argument(
            exists=True, file_okay=False, help="Data sets of upright ear crops, with one directory for each subject."
        ),
    ],
    out: Annotated[Path, typer.Option(file_okay=False, help="The directory for the models, priors and checkpoints.")],
    photos: Annotated[
        list[Path] | None,
        typer.Option(exists=True, file_okay=False, help="A data set like PEOPLE, of uncropped photos. Repeatable."),
    ] = None,
    scenes: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="Uncropped photos, with every ear marked in boxes.json."),
    ] = None,
    backgrounds: Annotated[
        Path | None, typer.Option(exists=True, file_okay=False, help="Images without ears, used as negatives.")
    ] = None,
    init: Annotated[
        Path | None, typer.Option(exists=True, file_okay=False, help="A model directory to fine-tune.")
    ] = None,
    device: Annotated[str | None, typer.Option(help="cpu or cuda. Default: cuda if it is available.")] = None,
    seed: Annotated[int, typer.Option(help="The seed of all random number generators.")] = 0,
    effort: Annotated[float, typer.Option(min=1e-6, max=1000, help="Scales the number of training samples.")] = 1.0,
    set_aside: Annotated[
        int, typer.Option(min=0, metavar="N", help="Hold out one subject in N from the embedder, for the priors.")
    ] = 6,
    pretrained: Annotated[
        bool, typer.Option(help="Without --init, start from ImageNet weights, downloaded once.")
    ] = True,
    as_json: AsJson = False,
) -> None:
    """Train the ear detector and embedder. To resume an interrupted run, repeat the command."""
    if set_aside == 1:
        raise EarkeyError("bad_option", "--set-aside 1 would hold out every subject. Pass 0, or 2 or more.")
    try:
        from earkey.tools.training.ear.recipe import Recipe, train_models
    except ModuleNotFoundError as error:
        raise EarkeyError("missing_extra", f"Training needs {error.name}: pip install 'earkey[train]'.") from None
    recipe = Recipe(
        crop_directories=people,
        photo_directories=photos or (),
        scene_directory=scenes,
        background_directory=backgrounds,
        initial_model_directory=init,
        seed=seed,
        effort=effort,
        hold_out_interval=set_aside,
        pretrained=pretrained,
        device=device,
    )
    print_record({"files": train_models(recipe, out, lambda message: typer.echo(message, err=True))}, as_json)
