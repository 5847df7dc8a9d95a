import { html, nothing, render } from "../../vendor/lit-html/lit-html.js";
import { callApi, getResource, getUserPath, hasScope } from "../api.js";
import { handleClick, showToast } from "../dialogs.js";
import { getCodeLabel } from "../labels.js";
import { createListing } from "../listing.js";
import { buildHref, reloadView } from "../navigation.js";
import {
  renderBadge,
  renderCard,
  renderHeading,
  renderMessage,
  renderProperties,
  renderTable,
  renderTime,
} from "../widgets.js";
import { eraseUser } from "./erasure.js";
import { renderProfileCard } from "./profile.js";
import { renderLockoutState } from "./users.js";
import { VERIFICATION_COLUMNS } from "./verifications.js";

const PAGE_SIZE = 10;
const EXPORT_TIMEOUT_MS = 120_000;
const { User: _, ...DECISION_COLUMNS } = VERIFICATION_COLUMNS;
const REFUSAL_COLUMNS = {
  Time: ({ at }) => renderTime(at),
  Purpose: ({ purpose }) => (purpose === "enroll" ? "Enrollment" : "Verification"),
  Cause: ({ code }) => renderBadge(getCodeLabel(code), "warn"),
  Details: ({ message }) => html`<small>${renderMessage(message ?? "")}</small>`,
};

export async function showUser(root, { id = "" }) {
  const [user, refusals, decisions] = await Promise.all([
    getResource(getUserPath(id)),
    createRefusalListing(id),
    hasScope("read") && createDecisionListing(id),
  ]);
  const actions = html`
    <a class="button" ?hidden=${!hasScope("verify")} href=${buildHref("try", { user_id: id, task: "verify" })}
      >New challenge</a
    >
    <button ?hidden=${!hasScope("export")} @click=${handleClick(() => exportUser(id))}>Export</button>
    <button class="danger" ?hidden=${!hasScope("users")} @click=${() => eraseUser(id)}>Erase</button>
  `;
  render(
    html`
      ${renderHeading(html`<bdi>${id}</bdi>`, html`<a href=${buildHref("users")}>All users</a>`, actions)}
      <div class="pair">
        ${renderStatusCard(user)} ${user.profiles.map((profile) => renderProfileCard(user, profile))}
      </div>
      ${decisions ? renderCard("Decisions", decisions) : nothing} ${renderCard("Refused attempts", refusals)}
    `,
    root,
  );
}

function createDecisionListing(id) {
  const emptyState = html`<p class="muted">
    None yet. An attempt that could not be matched is under Refused attempts.
  </p>`;
  return createListing("verifications", { user_id: id, limit: PAGE_SIZE }, (items) =>
    items.length ? renderTable(DECISION_COLUMNS, items) : emptyState,
  );
}

function createRefusalListing(id) {
  const emptyState = html`<p class="muted">
    None. Dark photos, unusable gestures and invalid signatures appear here.
  </p>`;
  return createListing(`${getUserPath(id)}/refusals`, { limit: PAGE_SIZE }, (items) =>
    items.length ? renderTable(REFUSAL_COLUMNS, items) : emptyState,
  );
}

function renderStatusCard(user) {
  const properties = renderProperties({
    State: html`${renderLockoutState(user)}
    ${user.wait_until && !user.locked ? html`until ${renderTime(user.wait_until)}` : nothing}`,
    "Consecutive failures": user.failures,
    "Last active": renderTime(user.active_at),
    Enrolled: renderTime(user.created_at),
  });
  const canUnlock = hasScope("users") && (user.locked || user.wait_until || user.failures);
  const unlockButton = html`<button @click=${handleClick(() => unlockUser(user.user_id))}>Unlock</button>`;
  return renderCard("Status", properties, canUnlock ? unlockButton : nothing);
}

async function unlockUser(id) {
  await callApi("POST", `${getUserPath(id)}/unlock`);
  showToast("The user is unlocked, and the failure count is reset.");
  reloadView();
}

async function exportUser(id) {
  const data = await callApi("GET", `${getUserPath(id)}/export`, { timeoutMs: EXPORT_TIMEOUT_MS });
  const link = Object.assign(document.createElement("a"), {
    href: URL.createObjectURL(new Blob([JSON.stringify(data)], { type: "application/json" })),
    download: `earkey-${id}.json`,
  });
  link.click();
  URL.revokeObjectURL(link.href);
  showToast("Exported. The file contains biometric samples, so send it over a secure channel.");
}
