// The policy's versions.
import { html } from "../../vendor/lit-html/lit-html.js";
import { hasScope } from "../api.js";
import { handleClick } from "../dialogs.js";
import { createListing } from "../listing.js";
import { renderBadge, renderTable, renderTime } from "../widgets.js";
import { listChanges, summarizeChanges } from "./changes.js";

const PAGE_SIZE = 10;

export const createHistory = (onRestore) =>
  createListing("policy/history", { limit: PAGE_SIZE + 1 }, (versions, hasMore) => {
    const describeChanges = (entry) => {
      const previous = versions[versions.indexOf(entry) + 1];
      return previous ? summarizeChanges(listChanges(previous.policy, entry.policy)) : "The initial policy";
    };
    const renderRestoreButton = (entry) => html`
      <button
        class="small"
        ?hidden=${!hasScope("admin")}
        aria-label="Restore version ${entry.version}"
        @click=${handleClick(() => onRestore(entry))}
      >
        Restore
      </button>
    `;
    const columns = {
      Version: ({ version }) => version,
      Saved: ({ created_at }) => renderTime(created_at),
      Changes: (entry) => html`<small>${describeChanges(entry)}</small>`,
      Status: (entry) => (entry === versions[0] ? renderBadge("Live", "good") : renderRestoreButton(entry)),
    };
    // A row shows the difference from its predecessor, so the oldest loaded version waits for the next page.
    return renderTable(columns, hasMore ? versions.slice(0, -1) : versions);
  });
