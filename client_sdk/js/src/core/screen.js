// Maps a flow state to the text and controls of a screen.
/** @import { ChallengeStatus, FlowState, Messages, Screen } from "../../core.js" */
/** @typedef {"browser" | "app"} Host */
import { toEarkeyError } from "./error.js";
import { formatMessage } from "./messages.js";

const CAMERA_STEPS = ["permissions", "ready", "settling", "lifting", "checking"];
// Codes that share the text of another code.
/** @type {Record<string, string>} */
const MESSAGE_CODES = {
  forbidden: "invalid_credential",
  unauthenticated: "invalid_credential",
  signature_required: "device_key_missing",
  invalid_signature: "device_key_missing",
  interrupted: "gesture_gaps",
  streams_misaligned: "gesture_gaps",
};

/** @param {FlowState} state @param {Messages} messages @param {Host} [host] @returns {Screen} */
export function describeScreen(state, messages, host = "browser") {
  const { step, challenge } = state;
  const content = describeStep(state, messages, host);
  const isError = content.icon === "warn";
  return {
    title: "",
    body: null,
    displayName: challenge?.display_name ?? null,
    description: isError ? null : (challenge?.description ?? null),
    icon: null,
    notice: null,
    instructions: [],
    consent: null,
    footnote: null,
    action: null,
    returnLink: null,
    showsCamera: !isError && CAMERA_STEPS.includes(step),
    ...content,
  };
}

/** @param {unknown} error @param {Messages} messages @param {Host} [host] */
export function describeError(error, messages, host = "browser") {
  const { code, status } = toEarkeyError(error);
  const hint = (host === "app" ? lookUp(messages.appHints, code) : undefined) ?? lookUp(messages.hints, code);
  if (hint) return hint;
  const failure = findFailure(code, messages, host);
  if (failure) return `${failure.title}. ${failure.body}`;
  return status === 422 ? messages.hints.unusable_sample : messages.hints.unknown;
}

/** @param {FlowState} state @param {Messages} messages @param {Host} host @returns {Partial<Screen>} */
function describeStep(state, messages, host) {
  const { step, challenge, error, retryAt, liftCount } = state;
  if (step === "finished") return describeOutcome(state, messages, host);
  if (step === "permissions") return { title: messages.permissions, icon: "spinner" };
  if (step === "settling" || step === "lifting") return { ...messages[step], description: null };
  if (step === "loading" || step === "checking" || step === "saving") return describeRequest(state, step, messages);

  const returnLink = createReturnLink(challenge, messages.cancel);
  if (retryAt) {
    const duration = formatDuration(Math.ceil((retryAt - Date.now()) / 1000));
    const body = formatMessage(messages.waiting.body, { duration });
    return { title: messages.waiting.title, body, icon: "warn", returnLink };
  }
  const idleScreen = {
    notice: error && describeError(error, messages, host),
    footnote: formatMessage(messages.timeLeft, { duration: formatDuration(state.secondsLeft) }),
    returnLink,
  };
  if (step === "ready") {
    const { title, numberedTitle, instructions, action } = messages.ready;
    const numbers = { number: state.liftIndex + 1, count: liftCount };
    return {
      ...idleScreen,
      title: liftCount > 1 ? formatMessage(numberedTitle, numbers) : title,
      instructions,
      action,
    };
  }
  const { consent } = messages;
  const { title, agreement } = consent[challenge?.purpose ?? "verify"];
  const values = { name: isolateText(challenge?.display_name ?? ""), count: liftCount };
  return {
    ...idleScreen,
    title,
    body: `${formatMessage(liftCount > 1 ? consent.severalLifts : consent.oneLift, values)} ${consent.permissions}`,
    consent: formatMessage(agreement, values),
    action: error ? messages.retry : consent.action,
  };
}

/**
 * @param {FlowState} state
 * @param {"loading" | "checking" | "saving"} step @param {Messages} messages @returns {Partial<Screen>}
 */
function describeRequest({ connection, challenge }, step, messages) {
  if (connection !== "lost") {
    return { title: messages[step], icon: "spinner", notice: connection === "slow" ? messages.slow : null };
  }
  return {
    ...(step === "loading" ? messages.unreachable : messages.unconfirmed),
    icon: "warn",
    action: messages.retry,
    returnLink: createReturnLink(challenge, messages.cancel),
  };
}

/** @param {FlowState} state @param {Messages} messages @param {Host} host @returns {Partial<Screen>} */
function describeOutcome({ outcome, error, challenge, retryAt, secondsLeft }, messages, host) {
  const returnLink = createReturnLink(challenge, messages.returnTo);
  if (outcome && outcome !== "failed") {
    const { title, body } = messages.outcomes[outcome];
    if (outcome === "rejected") return { title, body, icon: "bad", returnLink };
    const canClose = host === "browser" && !returnLink;
    return { title, body: canClose ? `${body} ${messages.closePage}` : body, icon: "good", returnLink };
  }
  const code = error?.code ?? "";
  const failure = findFailure(code, messages, host);
  if (!failure) {
    const footnote = error?.requestId ? formatMessage(messages.reference, { id: error.requestId }) : null;
    return { ...messages.failures.unknown, icon: "warn", footnote, returnLink };
  }
  let { body } = failure;
  if (code === "challenge_expired" && challenge && !secondsLeft) {
    const time = formatTime(Date.parse(challenge.expires_at), messages);
    body = `${formatMessage(messages.expiredAt, { time })} ${body}`;
  } else if (code === "user_must_wait" && retryAt) {
    const time = formatTime(Math.ceil(retryAt / 60_000) * 60_000, messages);
    body = `${formatMessage(messages.retryAt, { time })} ${body}`;
  }
  return { title: failure.title, body, icon: "warn", returnLink };
}

/** @param {string} code @param {Messages} messages @param {Host} host */
const findFailure = (code, messages, host) =>
  (host === "app" ? lookUp(messages.appFailures, code) : undefined) ?? lookUp(messages.failures, code);

/** @template Value @param {Record<string, Value>} table @param {string} code @returns {Value | undefined} */
const lookUp = (table, code) => table[MESSAGE_CODES[code] ?? code];

/** @param {ChallengeStatus | null} challenge @param {string} template */
function createReturnLink(challenge, template) {
  if (!challenge?.return_url) return null;
  const label = formatMessage(template, { name: isolateText(challenge.display_name) });
  return { label, url: setChallengeId(challenge.return_url, challenge.id) };
}

/**
 * Leaves the other parameters byte for byte, which URLSearchParams would not.
 * @param {string} url @param {string} id
 */
function setChallengeId(url, id) {
  const [, base, query = "", fragment = ""] = /^([^?#]*)(?:\?([^#]*))?(#.*)?$/s.exec(url) ?? [];
  const parameters = query.split("&").filter((pair) => pair && pair.split("=")[0] !== "challenge_id");
  return `${base}?${[...parameters, `challenge_id=${encodeURIComponent(id)}`].join("&")}${fragment}`;
}

/** Wraps right-to-left text in Unicode isolates, so that it cannot reorder the sentence. @param {string} text */
const isolateText = (text) =>
  /[\u0590-\u08ff\u200f\u202a-\u202e\ufb1d-\ufefc]/.test(text) ? `\u2068${text}\u2069` : text;

/** @param {number} seconds */
const formatDuration = (seconds) => `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;

/** Includes the date unless it is today. @param {number} timestamp @param {Messages} messages */
function formatTime(timestamp, { language }) {
  const date = new Date(timestamp);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(language, {
    ...(!isToday && { month: "short", day: "numeric" }),
    hour: "numeric",
    minute: "2-digit",
  });
}
