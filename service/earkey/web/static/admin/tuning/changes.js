// Compares two policies, in the console's labels and units.
import { html } from "../../vendor/lit-html/lit-html.js";
import { formatJson, formatOneIn, formatPercent, formatScore } from "../format.js";
import { FIELD_LABELS, LIVENESS_MODES } from "../labels.js";
import { renderTable } from "../widgets.js";

const DERIVED_FIELDS = ["beta", "pinned", "version"];
const FORMATTERS = {
  alpha: formatPercent,
  target_fmr: formatOneIn,
  threshold: formatScore,
  min_ear_score: formatScore,
  min_gesture_score: formatScore,
  liveness: (mode) => LIVENESS_MODES[mode],
};
const NULL_LABELS = {
  target_fmr: "Follows the threshold",
  threshold: "Follows the target",
  display_name: "The tenant's name",
};

export const isEqual = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** The live policy has both `target_fmr` and `threshold`; a stored version has null for the unpinned one. */
function toStoredPolicy(policy) {
  const unpinned = { target_fmr: "threshold", threshold: "target_fmr" }[policy.pinned];
  return unpinned ? { ...policy, [unpinned]: null } : policy;
}

function formatValue(field, value) {
  if (value === null) return NULL_LABELS[field] ?? "No limit";
  if (typeof value === "boolean") return value ? "On" : "Off";
  return (FORMATTERS[field] ?? formatJson)(value);
}

/** One `{ field, value, label, before, after }` for each difference. `value` is the raw new value. */
export function listChanges(oldPolicy, newPolicy) {
  const oldFields = toStoredPolicy(oldPolicy);
  return Object.entries(toStoredPolicy(newPolicy))
    .filter(([field, value]) => !DERIVED_FIELDS.includes(field) && !isEqual(value, oldFields[field]))
    .map(([field, value]) => ({
      field,
      value,
      label: FIELD_LABELS[field] ?? field,
      before: formatValue(field, oldFields[field]),
      after: formatValue(field, value),
    }));
}

/** The body of `POST /policy/preview` that applies `changes`. */
export const toDraft = (changes) =>
  Object.fromEntries(
    changes
      .filter(({ field, value }) => value !== null || !["target_fmr", "threshold"].includes(field))
      .map(({ field, value }) => [field, value]),
  );

export const summarizeChanges = (changes) => changes.map(({ label, after }) => `${label}: ${after}`).join(" · ");

export const renderChanges = (changes) =>
  renderTable(
    {
      Setting: ({ label }) => label,
      Now: ({ before }) => html`<span class="muted">${before}</span>`,
      After: ({ after }) => html`<strong>${after}</strong>`,
    },
    changes,
  );
