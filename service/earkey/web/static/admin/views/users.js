import { html, nothing, render } from "../../vendor/lit-html/lit-html.js";
import { hasScope } from "../api.js";
import { renderInput } from "../forms.js";
import { createListing, renderFilters } from "../listing.js";
import { buildHref } from "../navigation.js";
import { renderBadge, renderEmptyState, renderHeading, renderTable, renderTime, renderUserLink } from "../widgets.js";

export function renderLockoutState({ locked, wait_until }) {
  if (locked) return renderBadge("Locked", "bad");
  return wait_until ? renderBadge("Delayed", "warn") : renderBadge("Active", "good");
}

export const renderEnrollLink = () =>
  hasScope("enroll") ? html`<a href=${buildHref("try")}>Enroll your own ear</a> from a phone.` : nothing;

const COLUMNS = {
  User: ({ user_id }) => renderUserLink(user_id),
  Status: renderLockoutState,
  "Consecutive failures": ({ failures }) => failures,
  "Last active": ({ active_at }) => renderTime(active_at),
  Enrolled: ({ created_at }) => renderTime(created_at),
};

export async function showUsers(root, params) {
  const emptyState = params.prefix
    ? renderEmptyState("No id starts with that", "Ids are case-sensitive.")
    : renderEmptyState(
        "Nobody is enrolled yet",
        html`Your backend enrolls users through the API. ${renderEnrollLink()}`,
      );
  const listing = await createListing("users", params, (users) =>
    users.length ? renderTable(COLUMNS, users) : emptyState,
  );
  render(
    html`
      ${renderHeading("Users", "Open a user to see their attempts, or to unlock, export or erase them.")}
      ${renderFilters("users", params, renderInput("prefix", { value: params.prefix }))}
      <div class="card">${listing}</div>
    `,
    root,
  );
}
