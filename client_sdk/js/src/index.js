export { Challenge } from "./browser/challenge.js";
export { createCaptureFlow } from "./browser/flow.js";
export { openRecorder } from "./browser/recorder.js";
export { CaptureFlow, describeError, describeScreen, EarkeyError, LOCALES, selectMessages } from "./core/index.js";
