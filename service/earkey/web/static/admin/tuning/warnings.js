// The risks of a policy change, which the admin must confirm before it is saved.
import { formatCount, formatOneIn, formatPercent, formatScore } from "../format.js";
import { countAccepts, getFalseRejectRate } from "./preview.js";

// The service requires `confirm` beyond these two.
const MAX_SAFE_FMR = 0.01;
const MIN_SAFE_GESTURE_SCORE = 0.5;
const MAX_TOLERABLE_REJECT_RATE = 0.5;
const MIN_UNTESTED_FMR = 1e-6;

/** The risks for which the service requires `confirm`. */
export function listConfirmableRisks({ policy, would_erase }, { policy: livePolicy }) {
  return [
    policy.target_fmr > Math.max(MAX_SAFE_FMR, livePolicy.target_fmr) &&
      `The false-match target is ${formatOneIn(policy.target_fmr)}, so impostors will be accepted regularly.`,
    policy.min_gesture_score < Math.min(MIN_SAFE_GESTURE_SCORE, livePolicy.min_gesture_score) &&
      `With a minimum gesture score of ${formatScore(policy.min_gesture_score)}, a photo of the user's ear is often enough to pass.`,
    would_erase > 0 &&
      `The shorter retention period erases at least ${formatCount(would_erase, "idle user")} now. Restoring a policy does not bring them back.`,
  ].filter(Boolean);
}

/** The signs that a policy rejects most genuine users, although a perfect score would pass it. */
export function listRejectionRisks(preview, livePreview) {
  const [rejectRate, liveRejectRate] = [getFalseRejectRate(preview), getFalseRejectRate(livePreview)];
  const [matchRate, liveMatchRate] = [preview.expected.false_match_rate, livePreview.expected.false_match_rate];
  const liveAcceptCount = countAccepts(livePreview);
  const lostAcceptCount = liveAcceptCount - countAccepts(preview);
  return [
    rejectRate > MAX_TOLERABLE_REJECT_RATE &&
      rejectRate > liveRejectRate &&
      `About ${formatPercent(rejectRate)} of genuine attempts would be rejected. Repeated rejections lock users out.`,
    lostAcceptCount > MAX_TOLERABLE_REJECT_RATE * liveAcceptCount &&
      `It would have rejected ${lostAcceptCount} of ${formatCount(liveAcceptCount, "recent accept")}.`,
    rejectRate === null &&
      matchRate < Math.min(MIN_UNTESTED_FMR, liveMatchRate) &&
      "This policy is very strict, and too few users are enrolled to test it. It may reject everyone.",
    preview.policy.liveness === "require" &&
      livePreview.policy.liveness !== "require" &&
      "Every attempt without a passed liveness check is rejected, including all from clients that send no clip.",
  ].filter(Boolean);
}
