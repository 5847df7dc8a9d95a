import { html, render } from "../../vendor/lit-html/lit-html.js";
import { getResource } from "../api.js";
import { formatJson } from "../format.js";
import { renderInput, renderSelect } from "../forms.js";
import { FIELD_LABELS, getCodeLabel, REFUSAL_CODES } from "../labels.js";
import { createListing, renderDateFilters, renderFilters, resolveDateFilters } from "../listing.js";
import { buildHref } from "../navigation.js";
import {
  renderBadge,
  renderEmptyState,
  renderHeading,
  renderMessage,
  renderTable,
  renderTime,
  renderUserLink,
} from "../widgets.js";
import { renderOutcome } from "./verifications.js";

const ACTIONS = {
  verify: "Verification",
  "verify.refused": "Verification refused",
  enroll: "Enrollment",
  "enroll.refused": "Enrollment refused",
  "challenge.cancel": "Challenge cancelled",
  "policy.change": "Policy changed",
  "calibration.build": "Calibration built",
  "user.unlock": "User unlocked",
  "user.export": "User exported",
  "user.erase": "User erased",
  "profile.erase": "Profile erased",
  "sample.erase": "Sample erased",
  "key.create": "Key created",
  "key.revoke": "Key revoked",
  "tenant.create": "Tenant created",
  "master_key.rotate": "Master key rotated",
};
const OUTCOMES = { Decision: { accept: "Accepted", reject: "Rejected" }, ...REFUSAL_CODES };

/** Omits ids, which the tooltip has. */
function summarizeDetail({ changes, key_id: _keyId, challenge: _challenge, generation: _generation, ...fields }) {
  return Object.entries({ ...fields, ...changes })
    .map(([name, value]) => `${FIELD_LABELS[name] ?? getCodeLabel(name)}: ${formatJson(value)}`)
    .join(" · ");
}

function renderDetails({ id, action, outcome, detail }, params) {
  if (action === "verify") {
    return html`${renderOutcome({ ...detail, decision: outcome })}
      <a href=${buildHref("verification", { id })}>Explain</a>`;
  }
  if (!outcome) return html`<small title=${formatJson(detail)}>${summarizeDetail(detail)}</small>`;
  return html`
    <a href=${buildHref("audit", { ...params, outcome })}>${renderBadge(getCodeLabel(outcome), "warn")}</a>
    <small>${renderMessage(detail.message ?? "")}</small>
  `;
}

/** Includes the selected outcome even if the console has no label for it. */
function listOutcomeChoices(selected) {
  const isListed = !selected || Object.values(OUTCOMES).some((group) => Object.hasOwn(group, selected));
  return { "": "Any", ...OUTCOMES, ...(!isListed && { Other: { [selected]: getCodeLabel(selected) } }) };
}

export async function showAudit(root, params) {
  const keyNames = new Map((await getResource("keys")).items.map((key) => [key.id, key.name]));
  const columns = {
    Time: ({ at }) => renderTime(at),
    Action: ({ action }) => html`<span class="nowrap">${ACTIONS[action] ?? action}</span>`,
    User: ({ user_id }) => renderUserLink(user_id),
    Actor: ({ actor }) => html`<bdi title=${actor}>${keyNames.get(actor) ?? actor}</bdi>`,
    Details: (entry) => renderDetails(entry, params),
  };
  const listing = await createListing("audit", resolveDateFilters(params), (entries) =>
    entries.length ? renderTable(columns, entries) : renderEmptyState("No matches", "Change or clear the filters."),
  );
  const controls = [
    renderSelect("action", { "": "Any", ...ACTIONS }, { label: "Action", value: params.action }),
    renderSelect("outcome", listOutcomeChoices(params.outcome), { label: "Outcome", value: params.outcome }),
    renderInput("user_id", { value: params.user_id }),
    renderDateFilters(params),
  ];
  render(
    html`
      ${renderHeading("Audit", "Every decision, refusal and change, newest first.")}
      ${renderFilters("audit", params, controls)}
      <div class="card">${listing}</div>
    `,
    root,
  );
}
