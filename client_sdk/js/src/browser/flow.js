/** @import { ChallengeOptions } from "../../index.js" */
import { CaptureFlow } from "../core/flow.js";
import { Challenge } from "./challenge.js";
import { openRecorder } from "./recorder.js";
import { checkBrowserSupport } from "./support.js";

/** @param {string} token @param {HTMLVideoElement} video @param {ChallengeOptions} options */
export function createCaptureFlow(token, video, options) {
  return new CaptureFlow({
    createClient: () => new Challenge(token, options),
    checkSupport: checkBrowserSupport,
    openRecorder: () => openRecorder(video),
  });
}
