// Explains scores and decisions.
import { formatOneIn, formatScore } from "./format.js";
import { getCodeLabel } from "./labels.js";

/** A score is -log10 of the fraction of impostors who score at least as high. */
export function explainScore(score) {
  if (score === null) return "Missing or occluded, so the gesture decided alone";
  return score < 0.3 ? "No higher than most impostors" : `${formatOneIn(10 ** -score)} impostors would score as high`;
}

/** Sentences for support staff. */
export function explainDecision({ decision, reasons, scores, threshold, calibration, liveness, locked_user }) {
  const scored = `${scores.ear === null ? "The gesture alone" : "Ear and gesture together"} scored ${formatScore(scores.fused)}`;
  if (decision === "accept") {
    const livenessNote = "The liveness check failed, but it was not required for this attempt.";
    return [`${scored}, and ${formatScore(threshold)} was required.`, ...(liveness === "failed" ? [livenessNote] : [])];
  }
  const explanations = {
    below_threshold: `${scored}, below the required ${formatScore(threshold)}.`,
    ear_below_floor: "The ear scored below the minimum ear score, which no gesture can make up for.",
    gesture_below_floor: "The gesture scored below the minimum gesture score, which no ear can make up for.",
    replay:
      "The photo or the gesture is a copy of one that was enrolled or accepted before. " +
      "Either the app sent an old sample, or someone replayed one.",
    liveness_not_passed:
      liveness === "failed"
        ? "Liveness was required, and the camera clip did not agree with the gyroscope or with the ear photo."
        : "Liveness was required, and there was no clip, no gyroscope data or too little movement to check.",
  };
  return [
    ...reasons.map((reason) => explanations[reason] ?? `${getCodeLabel(reason)}.`),
    locked_user && "This attempt locked the user. Later attempts are refused until the user is unlocked.",
    calibration === "provisional" && "Few users were enrolled at the time, so genuine users were rejected more often.",
  ].filter(Boolean);
}

/** Text for the end user. It names no score and no modality, because those would help an impostor. */
export function getUserMessage({ decision, reasons, locked_user }) {
  if (decision === "accept") return "We recognized you, and the check passed. If that was not you, tell us at once.";
  if (locked_user) {
    return "We could not recognize you several times, so we have blocked this check. Confirm who you are another way, and we will unblock it.";
  }
  if (reasons.includes("replay")) {
    return "We could not use that attempt. Please restart the app and try again. If it was not you, tell us at once.";
  }
  return (
    "We could not recognize you that time. Please try again in good light, with hair and earphones out of the way. " +
    "Use the phone, hand and ear that you set up, and lift at your usual pace. If it keeps failing, confirm it " +
    "another way and we can update your samples."
  );
}
