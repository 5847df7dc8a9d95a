import { html, nothing, render } from "../../vendor/lit-html/lit-html.js";
import { formatScore } from "../format.js";
import { renderInput, renderSelect } from "../forms.js";
import { getCodeLabel, LIVENESS_STATUSES } from "../labels.js";
import { createListing, renderDateFilters, renderFilters, resolveDateFilters } from "../listing.js";
import { buildHref } from "../navigation.js";
import {
  renderBadge,
  renderDecision,
  renderEmptyState,
  renderHeading,
  renderTable,
  renderTime,
  renderUserLink,
} from "../widgets.js";

export const renderOutcome = ({ decision, locked_user }) =>
  html`${renderDecision(decision)} ${locked_user ? renderBadge("Locked the user", "bad") : nothing}`;

export const renderLiveness = (status) =>
  ["passed", "failed"].includes(status)
    ? renderBadge(LIVENESS_STATUSES[status], status === "passed" ? "good" : "bad")
    : html`<span class="muted">${LIVENESS_STATUSES.unavailable}</span>`;

export const VERIFICATION_COLUMNS = {
  Time: ({ id, at }) => html`<a href=${buildHref("verification", { id })}>${renderTime(at)}</a>`,
  User: ({ user_id }) => renderUserLink(user_id),
  Decision: renderOutcome,
  Reason: ({ reasons, scores }) =>
    reasons.map(getCodeLabel).join(" · ") || (scores.ear === null ? "Gesture matched" : "Ear and gesture matched"),
  Liveness: ({ liveness }) => renderLiveness(liveness),
  Ear: ({ scores }) => formatScore(scores.ear),
  Gesture: ({ scores }) => formatScore(scores.gesture),
  Fused: ({ scores }) => formatScore(scores.fused),
  Threshold: ({ threshold }) => html`<span class="muted">${formatScore(threshold)}</span>`,
};

export async function showVerifications(root, params) {
  const emptyState = Object.keys(params).length
    ? renderEmptyState("No matches", "Enter the complete user id, or clear the filters.")
    : renderEmptyState(
        "No decisions yet",
        "Attempts that were refused are counted in Overview, and listed on each user's page.",
      );
  const listing = await createListing("verifications", resolveDateFilters(params), (items) =>
    items.length ? renderTable(VERIFICATION_COLUMNS, items) : emptyState,
  );
  const decisions = { "": "Any", accept: "Accepted", reject: "Rejected" };
  const controls = [
    renderInput("user_id", { value: params.user_id }),
    renderSelect("decision", decisions, { label: "Decision", value: params.decision }),
    renderDateFilters(params),
  ];
  render(
    html`
      ${renderHeading("Verifications", "Every decision, newest first. Open one for an explanation.")}
      ${renderFilters("verifications", params, controls)}
      <div class="card">${listing}</div>
    `,
    root,
  );
}
