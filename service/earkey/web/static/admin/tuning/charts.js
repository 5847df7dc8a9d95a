// The tuning view's charts, drawn by Chart.js.
import "../../vendor/chart.js/chart.umd.min.js";
import { html } from "../../vendor/lit-html/lit-html.js";
import { formatScore } from "../format.js";
import { renderCard, renderEmptyState } from "../widgets.js";
import { getMaxScore } from "./controls.js";
import { buildDetPlot, buildHistogram, buildScatterPlot } from "./plots.js";

const TITLES = {
  scatter: "Ear and gesture scores",
  det: "Error trade-off (DET)",
  fused: "Fused scores",
  ear: "Ear scores",
  gesture: "Gesture scores",
};
const DARK_SCHEME = matchMedia("(prefers-color-scheme: dark)");

const getThemeColor = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

export class Charts {
  #canvases = Object.fromEntries(
    Object.entries(TITLES).map(([name, title]) => [
      name,
      Object.assign(document.createElement("canvas"), { role: "img", ariaLabel: title }),
    ]),
  );

  constructor() {
    for (const chart of Object.values(Chart.instances)) if (!chart.canvas.isConnected) chart.destroy();
  }

  renderCards({ owner_comparisons }) {
    const renderChart = (name) => renderCard(TITLES[name], html`<div class="chart">${this.#canvases[name]}</div>`);
    const emptyState = renderEmptyState(
      "Too few users to plot",
      "The charts compare your users with each other. Enroll more, then recalibrate.",
    );
    return html`
      <div class="charts">
        ${renderChart("scatter")} ${owner_comparisons ? renderChart("det") : renderCard(TITLES.det, emptyState)}
      </div>
      <div class="charts histograms" ?hidden=${!owner_comparisons}>${["fused", "ear", "gesture"].map(renderChart)}</div>
    `;
  }

  draw(preview, evidence) {
    const { policy, expected } = preview;
    const maxScore = getMaxScore(evidence);
    drawChart(this.#canvases.scatter, buildScatterPlot(preview, maxScore));
    if (expected.owner_comparisons) {
      drawChart(this.#canvases.det, buildDetPlot(preview));
      drawChart(
        this.#canvases.fused,
        buildHistogram(expected.histograms.fused, "Threshold", policy.threshold, maxScore),
      );
      drawChart(this.#canvases.ear, buildHistogram(expected.histograms.ear, "Minimum", policy.min_ear_score, maxScore));
      drawChart(
        this.#canvases.gesture,
        buildHistogram(expected.histograms.gesture, "Minimum", policy.min_gesture_score, maxScore),
      );
    }
    DARK_SCHEME.onchange = () => this.#canvases.scatter.isConnected && this.draw(preview, evidence);
  }
}

function drawChart(canvas, { series, x, y, formatPoint }) {
  const chart =
    Chart.getChart(canvas) ??
    new Chart(canvas, { type: "scatter", options: { animation: false, maintainAspectRatio: false } });
  const color = getThemeColor("muted");
  const styleAxis = (axis) => ({
    ...axis,
    title: { ...axis.title, color },
    ticks: { maxRotation: 0, ...axis.ticks, color },
    grid: { color: getThemeColor("line") },
  });
  const formatTooltip = ({ dataset, raw }) =>
    formatPoint?.(raw) ?? `${dataset.label}: ${formatScore(raw.x)}, ${formatScore(raw.y)}`;
  chart.data.datasets = series.map(({ themeColor, opacity = 1, ...rest }) => ({
    ...rest,
    borderColor: getThemeColor(themeColor),
    backgroundColor: Chart.helpers.color(getThemeColor(themeColor)).alpha(opacity).rgbString(),
  }));
  chart.options.scales = { x: styleAxis(x), y: styleAxis(y) };
  chart.options.plugins = {
    legend: {
      align: "start",
      onClick: null,
      labels: { color, usePointStyle: true, boxWidth: 7, boxHeight: 7, padding: 8 },
    },
    tooltip: { callbacks: { label: formatTooltip } },
  };
  chart.update();
}
