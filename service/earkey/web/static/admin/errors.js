// Rewrites the API's errors, which address programmers, in terms of the console's controls.
import { formatCount, formatDuration } from "./format.js";
import { FIELD_LABELS } from "./labels.js";

const getTextRule = (maxLength) => `Enter 1 to ${maxLength} characters, on one line.`;
const NAME_RULE = `${getTextRule(200)} One or two dots alone are not allowed.`;
const LIMIT_RULE = "Enter a whole number from 1 to 1,000, or leave it empty for no limit.";
const SCORE_RULE = "Enter a number from 0 to 20.";

const FIELD_RULES = {
  target_fmr: "Choose a rate from 1 in 2 to 1 in a billion.",
  min_ear_score: SCORE_RULE,
  min_gesture_score: SCORE_RULE,
  delay_after: LIMIT_RULE,
  lock_after: LIMIT_RULE,
  daily_failures: LIMIT_RULE,
  retention_days: "Enter a whole number from 1 to 36,500.",
  display_name: getTextRule(200),
  allowed_origins: "Enter up to 50, one per line, in lower case and without a path, such as https://app.example.com.",
  allowed_return_urls: "Enter one per line, with https or your app's scheme, such as https://app.example.com/done.",
  user_id: NAME_RULE,
  prefix: getTextRule(200),
  profile: NAME_RULE,
  name: NAME_RULE,
  consent: getTextRule(500),
  reference: getTextRule(500),
  description: getTextRule(200),
  return_url: "Enter one of the allowed return URLs. They are set in Tuning.",
  ttl_seconds: "Enter a whole number from 30 to 900.",
  scopes: "Select at least one.",
  rate_limit: "Enter a whole number from 1 to 10,000,000.",
  expires_at: "Choose today or a later date.",
  since: "Choose a valid date.",
  until: "Choose a valid date.",
};

const CODE_MESSAGES = {
  network: () => "The service did not respond. Check the connection and try again.",
  invalid_credential: () => "This API key is unknown, revoked or expired.",
  rate_limited: () => "This key has reached its rate limit. Try again in a minute.",
  unknown_user: () => "No user with this id is enrolled. Ids are case-sensitive.",
  unknown_profile: () => "This user has no profile with that name.",
  unknown_sample: () => "This sample has already been deleted.",
  unknown_key: () => "This key has already been revoked or has expired.",
  unknown_verification: () => "There is no such verification.",
  already_enrolled: () => "This profile is already enrolled. Choose the task “Add samples” or “Replace enrollment”.",
  user_locked: () => "This user is locked. Unlock them on their page first.",
  user_must_wait: ({ retry_after }) => `After repeated failures, this user must wait ${formatDuration(retry_after)}.`,
  weaker_than_policy: ({ part }) =>
    `${FIELD_LABELS[part] ?? "Options"}: A challenge can only be stricter than the policy.`,
  return_url_not_allowed: () => `${FIELD_LABELS.return_url}: ${FIELD_RULES.return_url}`,
  impassable_policy: () => "Nobody could pass with these settings. Lower the threshold or a minimum score.",
  policy_conflict: () => "The policy was changed elsewhere, so nothing was saved. Review the new version first.",
  confirmation_required: ({ would_erase }) =>
    would_erase
      ? `This retention period erases at least ${formatCount(would_erase, "idle user")} now.`
      : "This policy accepts many more impostors than is usually safe.",
};

export function describeError({ problem, message }) {
  if (!problem) return message;
  if (Object.hasOwn(CODE_MESSAGES, problem.code)) return CODE_MESSAGES[problem.code](problem);
  const [field] = (problem.part ?? "").split("."); // An item of a list is `allowed_origins.0`.
  const isFieldError = problem.status === 422 && Object.hasOwn(FIELD_RULES, field);
  return isFieldError ? `${FIELD_LABELS[field]}: ${FIELD_RULES[field]}` : message;
}
