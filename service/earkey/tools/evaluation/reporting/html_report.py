"""One self-contained HTML file with the metrics and charts. It holds no sample and no subject name."""

from html import escape
from importlib.resources import files
from string import Template

from earkey.tools.evaluation.bootstrap import TrialArrays
from earkey.tools.evaluation.metrics import Metrics
from earkey.tools.evaluation.reporting import plots
from earkey.tools.evaluation.reporting.summary import build_tables, describe_pairing
from earkey.tools.evaluation.reporting.tables import NOT_AVAILABLE, Table, format_percent
from earkey.tools.evaluation.run import Evaluation


def render_report(evaluation: Evaluation, metrics: Metrics) -> str:
    arrays = {modality: TrialArrays.from_trials(evaluation.trials, modality) for modality in metrics.rates}
    curves = {modality: curve for modality, trials in arrays.items() if (curve := trials.compute_curve())}
    thresholds = {"fused": {tenant.threshold for tenant in metrics.tenants}}
    decision_table, rate_table, *other_tables = build_tables(metrics)
    directories = evaluation.plan.ear_directory, evaluation.plan.gesture_directory
    user_count = sum(tenant.user_count for tenant in metrics.tenants)
    subtitle = f"{user_count} subjects, the {metrics.engine} engine, model {metrics.model_hash[:16]}."
    return Template(files(__package__).joinpath("report.html").read_text("utf-8")).substitute(
        datasets=escape(" and ".join(directory.resolve().name for directory in directories if directory)),
        subtitle=escape(f"{subtitle} {describe_pairing(metrics)}"),
        cards=_render_cards(metrics),
        main_tables=_render_table(decision_table) + _render_table(rate_table),
        det_chart=plots.plot_det_curves(curves),
        threshold_charts="".join(
            _render_figure(modality, plots.plot_errors_by_threshold(curve, thresholds.get(modality, ())))
            for modality, curve in curves.items()
        ),
        histograms="".join(_render_figure(modality, plots.plot_histogram(arrays[modality])) for modality in curves),
        other_tables="".join(map(_render_table, other_tables)),
    )


def _render_cards(metrics: Metrics) -> str:
    estimates = {
        "False rejects": metrics.headline.false_rejects,
        "FMR outside the cohort": metrics.headline.false_matches,
        **{f"{modality.title()} equal error rate": rates.eer for modality, rates in metrics.rates.items()},
    }
    cards = []
    for label, estimate in estimates.items():
        value = format_percent(estimate.value) if estimate else NOT_AVAILABLE
        interval = f"{format_percent(estimate.low)} to {format_percent(estimate.high)}" if estimate else "not measured"
        cards.append(f"<div><dt>{label}</dt><dd><b>{value}</b>{interval}</dd></div>")
    return "".join(cards)


def _render_figure(modality: str, svg: str) -> str:
    return f"<figure><figcaption>{modality.title()}</figcaption>{svg}</figure>"


def _render_table(table: Table) -> str:
    header = "".join(f"<th scope=col>{escape(name)}</th>" for name in table.header)
    rows = "".join(
        f"<tr><th scope=row>{escape(label)}</th>{''.join(map(_render_cell, cells))}</tr>"
        for label, *cells in table.text_rows
    )
    note = f"<p>{escape(table.note)}</p>" if table.note else ""
    grid = f"<div class=scroll><table><thead><tr>{header}</tr></thead><tbody>{rows}</tbody></table></div>"
    return f"<section><h2>{escape(table.title)}</h2>{note}{grid}</section>"


def _render_cell(text: str) -> str:
    value, parenthesis, interval = map(escape, text.partition(" ("))
    return f"<td>{value}<small>{parenthesis}{interval}</small></td>"
