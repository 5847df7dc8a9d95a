// Converts a preview to each chart's series and axes. `themeColor` is the name of a CSS variable.
import { formatOneIn, formatPercent } from "../format.js";

const MIN_PLOTTED_FMR = 1e-8;

const toPoints = (pairs) => pairs.map(([x, y]) => ({ x, y }));
const buildLineSeries = (label, themeColor, pairs, options) => ({
  label,
  themeColor,
  data: toPoints(pairs),
  showLine: true,
  pointRadius: 0,
  borderWidth: 2,
  ...options,
});
const buildPointSeries = (label, themeColor, pairs, options) => ({
  label,
  themeColor,
  data: toPoints(pairs),
  pointRadius: 2.5,
  borderWidth: 0,
  opacity: 0.65,
  ...options,
});
const buildAxis = (text, options) => ({ title: { display: Boolean(text), text }, ...options });

/** The boundary of the accept region, as a polyline that extends to at least `maxScore` on both axes. */
export function computeDecisionBoundary({ alpha, beta, threshold, min_ear_score, min_gesture_score }, maxScore) {
  const ear = beta ? min_ear_score : Math.max(min_ear_score, threshold);
  const gesture = alpha ? min_gesture_score : Math.max(min_gesture_score, threshold);
  const deficit = Math.max(threshold - alpha * ear - beta * gesture, 0); // At the corner of the two minimum scores.
  const corners = deficit
    ? [
        [ear, gesture + deficit / beta],
        [ear + deficit / alpha, gesture],
      ]
    : [[ear, gesture]];
  return [[ear, Math.max(maxScore, corners[0][1])], ...corners, [Math.max(maxScore, corners.at(-1)[0]), gesture]];
}

export function buildScatterPlot({ policy, expected }, maxScore) {
  return {
    series: [
      buildPointSeries("Genuine", "genuine", expected.scatter.owners, { clip: false }),
      buildPointSeries("Impostor", "impostor", expected.scatter.strangers, {
        pointStyle: "rectRot",
        pointRadius: 3,
        clip: false,
      }),
      buildLineSeries("Accepted", "text", computeDecisionBoundary(policy, maxScore), {
        fill: "end",
        opacity: 0.06,
        borderWidth: 1.5,
        pointStyle: "rect",
      }),
    ],
    x: buildAxis("Ear score", { min: 0, max: maxScore }),
    y: buildAxis("Gesture score", { min: 0, max: maxScore }),
  };
}

export function buildDetPlot({ expected }) {
  const operatingPoint = [Math.max(expected.false_match_rate, MIN_PLOTTED_FMR), expected.false_reject_rate];
  const setDecadeTicks = (scale) => (scale.ticks = [-8, -6, -4, -2, 0].map((power) => ({ value: 10 ** power })));
  const compact = new Intl.NumberFormat("en", { notation: "compact" });
  const callback = (rate) => (rate < 1 ? `1 in ${compact.format(1 / rate)}` : "All");
  return {
    series: [
      buildPointSeries("This policy", "text", [operatingPoint], { pointRadius: 6, opacity: 1, clip: false }),
      buildLineSeries(
        "Other thresholds",
        "genuine",
        expected.det.map(({ fmr, fnmr }) => [fmr, fnmr]),
        { opacity: 1 },
      ),
    ],
    x: buildAxis("Impostors accepted", {
      type: "logarithmic",
      min: MIN_PLOTTED_FMR,
      max: 1,
      afterBuildTicks: setDecadeTicks,
      ticks: { callback },
    }),
    y: buildAxis("Enrollment samples rejected", { min: 0, suggestedMax: 0.1, ticks: { callback: formatPercent } }),
    formatPoint: ({ x, y }) =>
      `${formatOneIn(x)} impostors accepted, ${formatPercent(y)} of enrollment samples rejected`,
  };
}

/** Each class is normalized separately, because impostor scores far outnumber genuine ones. */
export function buildHistogram(
  { edges, owners: genuineCounts, strangers: impostorCounts },
  cutoffLabel,
  cutoff,
  maxScore,
) {
  const normalizeCounts = (counts) => {
    const total = counts.reduce((sum, value) => sum + value, 0) || 1;
    return edges.map((edge, index) => [edge, (counts[index] ?? 0) / total]);
  };
  const maxRate = Math.max(
    ...[...normalizeCounts(genuineCounts), ...normalizeCounts(impostorCounts)].map(([, rate]) => rate),
  );
  const area = { stepped: true, fill: "origin", opacity: 0.35, borderWidth: 1 };
  return {
    series: [
      buildLineSeries(
        cutoffLabel,
        "text",
        [
          [cutoff, 0],
          [cutoff, 1],
        ],
        { borderDash: [4, 3], borderWidth: 1.5, pointStyle: "line" },
      ),
      buildLineSeries("Genuine", "genuine", normalizeCounts(genuineCounts), area),
      buildLineSeries("Impostor", "impostor", normalizeCounts(impostorCounts), area),
    ],
    x: buildAxis("", { min: 0, max: maxScore }),
    y: buildAxis("", {
      min: 0,
      max: Math.ceil(maxRate * 10) / 10,
      ticks: { callback: formatPercent, maxTicksLimit: 4 },
    }),
  };
}
