"""The metrics as tables, shared by the terminal output and the HTML report."""

from collections.abc import Callable

from earkey.tools.evaluation.acquisition import ENROLLMENT_STAGE
from earkey.tools.evaluation.bootstrap import Estimate
from earkey.tools.evaluation.metrics import REPORTED_FMRS, DecisionRates, ErrorRates, Metrics
from earkey.tools.evaluation.reporting.tables import Cell, Table, make_rate_cell

_SUBSET_LABELS = {
    "strangers_inside_cohort": "Impostors inside the cohort",
    "strangers_outside_cohort": "Impostors outside the cohort",
    "same_sitting": "Enrollment session",
    "later_sitting": "Later sessions",
    "clear_ear": "Clear ears",
    "occluded_ear": "Occluded ears",
}
_FAILURE_LABELS = {
    ENROLLMENT_STAGE: "Subjects who failed to enroll",
    "ear": "Ear probes refused",
    "gesture": "Gesture probes refused",
}


def build_tables(metrics: Metrics) -> list[Table]:
    builders = (
        _build_decision_table,
        _build_rate_table,
        _build_subset_table,
        _build_stolen_table,
        _build_failure_table,
        _build_tenant_table,
    )
    return [table for build in builders if (table := build(metrics)).rows]


def describe_pairing(metrics: Metrics) -> str:
    """Whether each subject's ears and gestures come from one person. Empty with one modality."""
    virtual_scenarios = [name for name, scenario in metrics.scenarios.items() if scenario.virtual_pairs]
    if metrics.virtual_pairs is None:
        return ""
    if not metrics.virtual_pairs and not virtual_scenarios:
        return "Ears and gestures are paired by directory name, and are assumed to come from the same person."
    scope = "" if metrics.virtual_pairs else f" in {', '.join(virtual_scenarios)}"
    return (
        f"Pairs are virtual{scope}: each subject has one person's ears and another's gestures, "
        "so fused rates assume that the two modalities are independent."
    )


def _build_decision_table(metrics: Metrics) -> Table:
    def make_row(label: str, rates: DecisionRates) -> list[str | Cell]:
        inside = rates.false_matches_inside_cohort
        cells = map(
            make_rate_cell, (rates.false_rejects, rates.false_matches, inside and inside.value, rates.stolen_ear)
        )
        return [label, *cells, f"{rates.genuine_trials:,}", f"{rates.impostor_trials:,}"]

    rows = [make_row("Standard protocol", metrics.headline)]
    rows += [make_row(scenario.description, scenario) for scenario in metrics.scenarios.values()]
    header = ["", "False rejects", "False matches", "Inside cohort", "Stolen ear", "Genuine", "Impostor"]
    notes = [
        "False matches count impostors outside the cohort. Inside cohort is the same rate for impostors whose "
        "enrollments were in the calibration, and is optimistic. Stolen ear is the acceptance rate of the user's ear "
        "with an impostor's gesture. The last two columns are trial counts. Parentheses hold 95% intervals.",
        "" if metrics.headline.false_matches else "No impostor was outside the cohort in the standard protocol.",
        describe_pairing(metrics),
    ]
    return Table(
        f"Decisions of the {metrics.engine} engine under the policy", header, rows, " ".join(filter(None, notes))
    )


def _build_rate_table(metrics: Metrics) -> Table:
    def make_row(label: str, get_rate: Callable[[ErrorRates], float | Estimate | None]) -> list[str | Cell]:
        return [label, *(make_rate_cell(get_rate(rates)) for rates in metrics.rates.values())]

    def make_frr_row(fmr: float) -> list[str | Cell]:
        return make_row(
            f"False rejects at {100 * fmr:g}% false matches", lambda rates: rates.false_rejects_at[str(fmr)]
        )

    rows: list[list[str | Cell]] = [
        make_row("Equal error rate", lambda rates: rates.eer),
        *map(make_frr_row, REPORTED_FMRS),
        make_row("False rejects under the policy", lambda rates: rates.false_rejects),
        make_row("False matches by other users", lambda rates: rates.false_matches),
        make_row("False matches, 95th-percentile user", lambda rates: rates.false_matches_of_95th_percentile_user),
        ["Genuine trials", *(f"{rates.genuine_trials:,}" for rates in metrics.rates.values())],
        ["Impostor trials", *(f"{rates.impostor_trials:,}" for rates in metrics.rates.values())],
    ]
    note = "Impostors are the tenant's other users. A refused genuine probe is a false reject. n/a: too few trials."
    return Table("Standard protocol by modality", ["", *map(str.title, metrics.rates)], rows, note)


def _build_subset_table(metrics: Metrics) -> Table:
    rows: list[list[str | Cell]] = []
    for name, rates_by_modality in metrics.subsets.items():
        deciding = list(rates_by_modality.values())[-1]  # Fused, or the only modality.
        eers = [rates.eer and rates.eer.value for rates in rates_by_modality.values()]
        rows.append(
            [_SUBSET_LABELS[name], *map(make_rate_cell, (*eers, deciding.false_rejects, deciding.false_matches))]
        )
    header = ["", *(f"{modality.title()} EER" for modality in metrics.rates), "False rejects", "False matches"]
    note = "EER is the equal error rate. The last two columns are under the policy."
    if "gesture" in metrics.rates and "later_sitting" not in metrics.subsets:
        note += " No probe here is known to be from a later session: expect more false rejects on later days."
    return Table("Trial subsets", header, rows, note)


def _build_stolen_table(metrics: Metrics) -> Table:
    estimates = {
        "The user's ear, an impostor's gesture": metrics.headline.stolen_ear,
        "The user's gesture, an impostor's ear": metrics.headline.stolen_gesture,
    }
    rows: list[list[str | Cell]] = [[label, make_rate_cell(rate)] for label, rate in estimates.items() if rate]
    return Table(
        "One stolen modality", ["", "Accepted"], rows, "Zero-effort impostors, outside the cohort if there are any."
    )


def _build_failure_table(metrics: Metrics) -> Table:
    rows: list[list[str | Cell]] = [
        [
            _FAILURE_LABELS[stage],
            f"{counts.failed:,} of {counts.tried:,}",
            make_rate_cell(counts.failed / counts.tried),
            ", ".join(f"{code} {count}" for code, count in counts.codes.items()),
        ]
        for stage, counts in metrics.failures.items()
    ]
    return Table("Failures to enroll and to acquire", ["", "Count", "Rate", "Causes"], rows)


def _build_tenant_table(metrics: Metrics) -> Table:
    policy = metrics.policy
    operating_point = "a fixed threshold" if policy.threshold is not None else f"target_fmr {policy.target_fmr:g}"
    note = (
        f"Policy: alpha {policy.alpha:g}, beta {policy.beta:g}, {operating_point}, "
        f"min_ear_score {policy.min_ear_score:g}, min_gesture_score {policy.min_gesture_score:g}."
    )
    rows = [[one.name, str(one.user_count), one.calibration, f"{one.threshold:.2f}"] for one in metrics.tenants]
    return Table("Tenants", ["", "Users", "Calibration", "Fused threshold"], rows, note)
