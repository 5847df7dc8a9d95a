"""The report's charts, as SVG."""

import io
from collections.abc import Iterable
from statistics import NormalDist
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from earkey.tools.evaluation.bootstrap import TrialArrays
from earkey.tools.evaluation.det_curve import DetCurve, FloatArray

# The Okabe-Ito palette, which is distinguishable with color blindness.
_COLORS = {"ear": "#0072b2", "gesture": "#e69f00", "fused": "#1b2430", "genuine": "#009e73", "impostor": "#d55e00"}
_MUTED_COLOR = "#5b6676"
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "earkey",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#c4cbd4",
    "axes.labelcolor": _MUTED_COLOR,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e9ecf1",
    "xtick.color": _MUTED_COLOR,
    "ytick.color": _MUTED_COLOR,
    "legend.frameon": False,
    "lines.linewidth": 1.8,
}
_SMALL_FIGURE_SIZE = (3.5, 2.9)  # Inches.
_DET_TICKS = (0.0001, 0.001, 0.01, 0.05, 0.2, 0.5, 0.8)


@mpl.rc_context(_STYLE)
def plot_det_curves(curves: dict[str, DetCurve]) -> str:
    """False rejects against false matches on normal-deviate axes, where Gaussian scores give straight lines."""
    axes = _create_axes((7.6, 4.6), "False matches", "False rejects")
    axes.plot(*[_to_normal_deviates([1e-5, 0.9])] * 2, color="#c4cbd4", linewidth=1, linestyle=":")
    for modality, curve in curves.items():
        axes.plot(
            _to_normal_deviates(curve.fmr), _to_normal_deviates(curve.frr), _COLORS[modality], label=modality.title()
        )
        axes.plot(
            *[_to_normal_deviates([curve.compute_eer()])] * 2, "o", color=_COLORS[modality], markeredgecolor="white"
        )
    labels = [f"{100 * tick:g}%" for tick in _DET_TICKS]
    axes.set_xticks(_to_normal_deviates(_DET_TICKS), labels)
    axes.set_yticks(_to_normal_deviates(_DET_TICKS), labels)
    axes.set(xlim=_to_normal_deviates([0.0001, 0.6]), ylim=_to_normal_deviates([0.001, 0.9]))
    return _render_svg(axes)


@mpl.rc_context(_STYLE)
def plot_errors_by_threshold(curve: DetCurve, thresholds: Iterable[float]) -> str:
    axes = _create_axes(_SMALL_FIGURE_SIZE, "Threshold", "")
    for rates, trial_class, label in (
        (curve.fmr, "impostor", "False matches"),
        (curve.frr, "genuine", "False rejects"),
    ):
        axes.step(curve.thresholds[:-1], np.ma.masked_equal(rates[:-1], 0), color=_COLORS[trial_class], label=label)
    for threshold in thresholds:
        axes.axvline(threshold, color=_MUTED_COLOR, linewidth=1, linestyle="--")
    axes.set(yscale="log", ylim=(1e-4, 1.2))
    axes.yaxis.set_major_formatter(lambda rate, _: f"{100 * rate:g}%")
    axes.minorticks_off()
    return _render_svg(axes)


@mpl.rc_context(_STYLE)
def plot_histogram(trials: TrialArrays) -> str:
    axes = _create_axes(_SMALL_FIGURE_SIZE, "Score", "")
    is_scored = np.isfinite(trials.scores)
    edges = np.histogram_bin_edges(trials.scores[is_scored], 30)
    for trial_class, mask in (("impostor", ~trials.is_genuine), ("genuine", trials.is_genuine)):
        counts = np.histogram(trials.scores[mask & is_scored], edges)[0]
        axes.stairs(
            counts / mask.sum(), edges, fill=True, alpha=0.65, color=_COLORS[trial_class], label=trial_class.title()
        )
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return _render_svg(axes)


def _to_normal_deviates(rates: ArrayLike) -> FloatArray:
    return np.array([NormalDist().inv_cdf(rate) for rate in np.clip(rates, 1e-7, 1 - 1e-7)])


def _create_axes(size: tuple[float, float], x_label: str, y_label: str) -> Axes:
    return Figure(figsize=size, layout="constrained").add_subplot(xlabel=x_label, ylabel=y_label)


def _render_svg(axes: Axes) -> str:
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0.2, handlelength=1.1, columnspacing=1)
    buffer = io.StringIO()
    figure = axes.get_figure(root=True)
    assert figure is not None
    figure.savefig(buffer, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return "<svg" + buffer.getvalue().partition("<svg")[2]  # No XML prolog, for embedding in HTML.
