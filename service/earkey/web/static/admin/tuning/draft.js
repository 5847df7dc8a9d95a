// A draft is the body of `PATCH /policy`: the fields that differ from the live policy.
import { isEqual } from "./changes.js";

// Setting one of these pins it, and the service derives the other.
const COUNTERPARTS = { target_fmr: "threshold", threshold: "target_fmr" };

export function setDraftField(draft, livePolicy, field, value) {
  const { [field]: _previous, [COUNTERPARTS[field]]: _counterpart, ...others } = draft;
  const changesPin = field in COUNTERPARTS && livePolicy.pinned !== field;
  return isEqual(value, livePolicy[field]) && !changesPin ? others : { ...others, [field]: value };
}

/** Keeps the fields of `draft` that differ from `livePolicy`. */
export const rebaseDraft = (draft, livePolicy) =>
  Object.entries(draft).reduce((rebased, [field, value]) => setDraftField(rebased, livePolicy, field, value), {});
