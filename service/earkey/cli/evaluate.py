"""`earkey evaluate` and `earkey evaluate paper`."""

from collections.abc import Iterator
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

from earkey.errors import EarkeyError

app = typer.Typer()


class EngineName(StrEnum):
    LEARNED = "learned"
    PAPER = "paper"


def _make_directory_option(description: str, envvar: str | None = None) -> Any:
    return typer.Option(help=description, envvar=envvar, exists=True, file_okay=False, metavar="DIR")


def _make_output_option(description: str) -> Any:
    def check_parent_exists(path: Path | None) -> Path | None:  # Fails before the run, not after it.
        if path and not path.parent.is_dir():
            raise typer.BadParameter(f"The directory {path.parent} does not exist.")
        return path

    return typer.Option(help=description, dir_okay=False, writable=True, callback=check_parent_exists)


def _require_extra(module_name: str, feature: str) -> None:
    if find_spec(module_name) is None:
        raise EarkeyError(
            "missing_extra", f"{feature} needs {module_name}: run pip install '.[evaluation]' in a checkout."
        )


_EARS_HELP = "Photos, in a directory for each subject."
_GESTURES_HELP = "Gestures, in a directory for each subject, or in such a tree for each gesture kind."
_SCENARIO_HELP = (
    "Also measure these scenarios: all, first-user, small-tenant, no-gyroscope, late-enrollment, mixed-device or "
    "later-session. Repeatable."
)
CacheOption = Annotated[bool, typer.Option(help="Keep features in ~/.cache/earkey/features between runs.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")]
KindsOption = Annotated[
    list[str] | None, typer.Option("--kind", help="A gesture kind to use, as a tenant of its own. Repeatable.")
]


@app.callback(invoke_without_command=True, no_args_is_help=True)
def evaluate_dataset(
    context: typer.Context,
    ears: Annotated[Path | None, _make_directory_option(_EARS_HELP)] = None,
    gestures: Annotated[Path | None, _make_directory_option(_GESTURES_HELP)] = None,
    engine: Annotated[EngineName | None, typer.Option(help="The engine to measure. Default: learned.")] = None,
    policy: Annotated[
        str, typer.Option(help='Changes to the default policy, such as {"alpha": 0.3}.', metavar="JSON")
    ] = "{}",
    models: Annotated[
        Path | None, _make_directory_option("Ear models to use instead of the bundled ones.", "EARKEY_MODEL_DIR")
    ] = None,
    cache: CacheOption = True,
    as_json: JsonOption = False,
    scores: Annotated[
        Path | None, _make_output_option("Write the standard protocol's trials to this CSV file.")
    ] = None,
    report: Annotated[Path | None, _make_output_option("Write a self-contained HTML report to this file.")] = None,
    kinds: KindsOption = None,
    enroll_ears: Annotated[int | None, typer.Option(help="Photos to enroll. Default: half, up to 5.", min=1)] = None,
    enroll_gestures: Annotated[int, typer.Option(help="Gestures to enroll.")] = 5,
    max_subjects: Annotated[
        int | None, typer.Option(help="Use only this many subjects, by name. Default: all, or 50 of BU.", min=2)
    ] = None,
    tenant_size: Annotated[
        int | None, typer.Option(help="Split the subjects into tenants of this size.", min=2)
    ] = None,
    hold_out: Annotated[
        bool, typer.Option(help="Also try impostors outside the cohort, with three more calibrations per tenant.")
    ] = True,
    scenarios: Annotated[list[str] | None, typer.Option("--scenario", help=_SCENARIO_HELP, metavar="NAME")] = None,
    majority_ears: Annotated[
        Path | None, _make_directory_option("Photos from another camera, for the mixed-device scenarios.")
    ] = None,
    majority_gestures: Annotated[
        Path | None, _make_directory_option("Gestures from another device, for the mixed-device scenarios.")
    ] = None,
) -> None:
    """Measure error rates on a dataset, with the code that the service runs."""
    if context.invoked_subcommand:
        return
    if report:
        _require_extra("matplotlib", "--report")
    from earkey.tools.evaluation.cache import get_default_cache_directory
    from earkey.tools.evaluation.metrics import compute_metrics
    from earkey.tools.evaluation.plan import Plan
    from earkey.tools.evaluation.policy import parse_policy
    from earkey.tools.evaluation.reporting.outputs import write_outputs
    from earkey.tools.evaluation.reporting.summary import build_tables
    from earkey.tools.evaluation.reporting.tables import print_tables
    from earkey.tools.evaluation.run import run_evaluation

    plan = Plan(
        ear_directory=ears,
        gesture_directory=gestures,
        kinds=kinds or (),
        enrolled_ear_count=enroll_ears,
        enrolled_gesture_count=enroll_gestures,
        max_subject_count=max_subjects,
        tenant_size=tenant_size,
        hold_out=hold_out,
        scenario_names=scenarios or (),
        majority_ear_directory=majority_ears,
        majority_gesture_directory=majority_gestures,
        model_directory=models,
        policy=parse_policy(policy, engine and engine.value),
    )
    evaluation = run_evaluation(plan, get_default_cache_directory() if cache else None)
    metrics = compute_metrics(evaluation)
    if as_json:
        typer.echo(metrics.model_dump_json(indent=2))
    else:
        print_tables(build_tables(metrics))
    write_outputs(evaluation, metrics, scores, report)


@app.command("paper")
def reproduce_paper(
    ears: Annotated[Path, _make_directory_option(_EARS_HELP)],
    gestures: Annotated[Path, _make_directory_option(_GESTURES_HELP)],
    kinds: KindsOption = None,
    engines: Annotated[bool, typer.Option(help="End with the service's two engines on the same subjects.")] = True,
    cache: CacheOption = True,
    as_json: JsonOption = False,
) -> None:
    """Rerun the experiments of Cherifi, Amroun and Omar (2021), and print Markdown tables beside their results."""
    _require_extra("dtaidistance", "`earkey evaluate paper`")
    import orjson

    from earkey.tools.evaluation.cache import get_default_cache_directory
    from earkey.tools.evaluation.paper.reproduction import build_engine_table, run_experiments
    from earkey.tools.evaluation.plan import Plan
    from earkey.tools.evaluation.reporting.tables import Table, render_markdown

    def generate_tables() -> Iterator[Table]:
        plan = Plan(ears, gestures, kinds or ())
        yield from run_experiments(plan)
        if engines:
            yield build_engine_table(plan, get_default_cache_directory() if cache else None)

    if as_json:
        typer.echo(orjson.dumps([table.to_dict() for table in generate_tables()], option=orjson.OPT_INDENT_2))
    else:
        for table in generate_tables():
            typer.echo(render_markdown(table) + "\n")
