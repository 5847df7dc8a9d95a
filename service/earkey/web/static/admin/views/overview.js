import { html, nothing, render } from "../../vendor/lit-html/lit-html.js";
import { callApi, getResource, hasScope } from "../api.js";
import { handleClick, showToast } from "../dialogs.js";
import { formatCount, formatDateTime, formatInteger, formatOneIn, formatPercent, formatScore } from "../format.js";
import { getCodeLabel, LIVENESS_MODES, LIVENESS_STATUSES } from "../labels.js";
import { buildHref, reloadView } from "../navigation.js";
import {
  renderBadge,
  renderCard,
  renderEmptyState,
  renderHeading,
  renderProperties,
  renderTile,
  renderTime,
} from "../widgets.js";
import { renderEnrollLink } from "./users.js";

const PERIODS = { 1: "1 hour", 24: "24 hours", 168: "7 days", 720: "30 days" };
const RECALIBRATION_TIMEOUT_MS = 120_000;

const sumValues = (counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);

export async function showOverview(root, { hours = "24" }) {
  const [overview, calibration, policy] = await Promise.all([
    getResource("overview", { hours }),
    getResource("calibration"),
    getResource("policy"),
  ]);
  const { accepted, rejected, reasons, refusals, liveness } = overview;
  const decisionCount = accepted + rejected;
  const refusalCount = sumValues(refusals);
  const periodLinks = Object.entries(PERIODS).map(
    ([value, label]) =>
      html`<a href=${buildHref("overview", { hours: value })} aria-current=${value === hours}>${label}</a>`,
  );
  const renderReason = (code) =>
    html`<a href=${buildHref("verifications", { decision: "reject" })}>${getCodeLabel(code)}</a>`;
  const renderRefusal = (outcome) =>
    hasScope("admin")
      ? html`<a href=${buildHref("audit", { action: "verify.refused", outcome })}>${getCodeLabel(outcome)}</a>`
      : getCodeLabel(outcome);
  const subtitle = `${overview.truncated ? "Only the latest attempts are counted: those" : "Verification attempts"} since ${formatDateTime(overview.since)}.`;
  render(
    html`
      ${renderHeading("Overview", subtitle, html`<nav class="segments" aria-label="Period">${periodLinks}</nav>`)}
      ${calibration.users ? nothing : html`<p class="notice good">Nobody is enrolled yet. ${renderEnrollLink()}</p>`}
      <div class="tiles">
        ${renderTile("Attempts", formatInteger(decisionCount + refusalCount), `${formatInteger(decisionCount)} got a decision`)}
        ${renderTile("Accept rate", formatPercent(decisionCount ? accepted / decisionCount : null), `${formatInteger(accepted)} accepted, ${formatInteger(rejected)} rejected`)}
        ${renderTile("Refused", formatInteger(refusalCount), "Ended before matching")}
        ${renderTile("Users", formatInteger(calibration.users), html`<a href=${buildHref("users")}>See all</a>`)}
      </div>
      <div class="triple">
        ${renderCard("Rejections by reason", renderBars(reasons, rejected, renderReason) ?? renderEmptyState("No rejections", "A rejection is a usable attempt that did not match."))}
        ${renderCard("Refusals by cause", renderBars(refusals, refusalCount, renderRefusal) ?? renderEmptyState("No refusals", "A refusal is an attempt that could not be matched."))}
        ${renderCard("Liveness checks", renderBars(liveness, sumValues(liveness), (status) => LIVENESS_STATUSES[status], "neutral") ?? renderEmptyState("No checks", "Each decision has a liveness result."))}
      </div>
      <div class="pair">${renderCalibrationCard(calibration)} ${renderPolicyCard(policy)}</div>
    `,
    root,
  );
}

/** Null if `total` is 0. */
function renderBars(counts, total, renderLabel, className = "") {
  const rows = Object.entries(counts)
    .sort(([, a], [, b]) => b - a)
    .map(
      ([code, count]) =>
        html`<li>
          <span>${renderLabel(code)}</span>${formatInteger(count)}<progress
            max=${total}
            value=${count}
            aria-hidden="true"
          ></progress>
        </li>`,
    );
  return total
    ? html`<ul class="bars ${className}">
        ${rows}
      </ul>`
    : null;
}

function renderCalibrationCard({ status, evidence, engine, built_at, rebuild_due }) {
  const recalibrate = handleClick(async () => {
    await callApi("POST", "calibration", { timeoutMs: RECALIBRATION_TIMEOUT_MS });
    showToast("The new calibration is live.");
    reloadView();
  });
  const summary =
    status === "measured"
      ? html`${renderBadge("Measured", "good")} Scores are calibrated on ${evidence.people} of your own users.`
      : html`${renderBadge("Provisional", "warn")} The cohort has ${evidence.people} of the ${evidence.people_needed}
        subjects required. Until then, scores rely on a conservative built-in prior.`;
  const properties = renderProperties({
    Evidence: formatCount(evidence.stranger_comparisons, "impostor comparison"),
    "Lowest measurable false-match rate": evidence.lowest_measured_fmr
      ? formatOneIn(evidence.lowest_measured_fmr)
      : "–",
    Engine: engine,
    Built: html`${renderTime(built_at)}${rebuild_due ? "; a rebuild is due" : ""}`,
  });
  const button = html`<button ?hidden=${!hasScope("admin")} @click=${recalibrate}>Recalibrate</button>`;
  return renderCard(
    "Calibration",
    html`<p>${summary}</p>
      ${properties}`,
    button,
  );
}

function renderPolicyCard(policy) {
  const properties = renderProperties({
    Version: policy.version,
    "False-match target": formatOneIn(policy.target_fmr),
    Threshold: formatScore(policy.threshold),
    Weights: `ear ${formatPercent(policy.alpha)}, gesture ${formatPercent(policy.beta)}`,
    "Minimum scores": `ear ${formatScore(policy.min_ear_score)}, gesture ${formatScore(policy.min_gesture_score)}`,
    Liveness: LIVENESS_MODES[policy.liveness],
  });
  return renderCard("Policy", properties, html`<a class="button" href=${buildHref("tuning")}>Tune</a>`);
}
