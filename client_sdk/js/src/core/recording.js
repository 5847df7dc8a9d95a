// Records one lift: cues, motion readings, ear photos and the clip.
/** @import { CapturedFrame, Devices, Gesture, Lift, RecordOptions } from "../../core.js" */
import { sleep } from "./async.js";
import { buildClip } from "./clip.js";
import { createClientError } from "./error.js";
import { selectEarFrames } from "./frames.js";
import { GestureDetector } from "./gesture.js";

export const CUES = {
  start: { frequencies: [660], noteMs: 130, vibration: [60] },
  end: { frequencies: [880, 1320], noteMs: 130, vibration: [70, 70, 70] },
  failed: { frequencies: [392, 294], noteMs: 130, vibration: [350] },
};
export const SENSOR_TIMEOUT_MS = 3000;
const SETTLE_MS = 600; // For the vibration from the tap to decay.
const GESTURE_ERRORS = {
  no_movement: "No movement was detected after the start cue.",
  no_pause: "The phone was lowered again without resting at the ear.",
};

/**
 * @template Image @template {CapturedFrame} Frame
 * @param {Devices<Image, Frame>} devices @param {RecordOptions} [options] @returns {Promise<Lift<Image>>}
 */
export async function recordLift(devices, { onStart } = {}) {
  await Promise.all([devices.prepare(), sleep(SETTLE_MS)]);
  devices.playCue("start");
  onStart?.();
  await sleep(2 * CUES.start.vibration[0]); // Excludes the vibration. Shorter than a human reaction time.
  const capture = devices.startFrameCapture();
  try {
    const gesture = await recordGesture(devices);
    const frames = await capture.stop();
    const earFrames = selectEarFrames(frames);
    if (!earFrames.length)
      throw createClientError("camera_unavailable", "The camera delivered no frame during the lift.");
    devices.playCue("end");
    const [images, clip] = await Promise.all([
      Promise.all(earFrames.map((frame) => capture.encodeFrame(frame))),
      gesture.gyroscope.length ? buildClip(capture, frames, earFrames) : undefined,
    ]);
    return { id: createLiftId(), frames: images, gesture, clip };
  } catch (error) {
    devices.playCue("failed");
    throw error;
  } finally {
    capture.release();
  }
}

/** @param {Pick<Devices<unknown>, "source" | "subscribeToMotion">} devices @returns {Promise<Gesture>} */
function recordGesture(devices) {
  const detector = new GestureDetector(devices.source);
  /** @type {ReturnType<typeof setTimeout>} */
  let watchdog;
  let unsubscribe = () => {};
  return new Promise((resolve, reject) => {
    const onTimeout = () => reject(createClientError("interrupted", `No acceleration for ${SENSOR_TIMEOUT_MS} ms.`));
    watchdog = setTimeout(onTimeout, SENSOR_TIMEOUT_MS);
    unsubscribe = devices.subscribeToMotion({
      onReading(sensor, reading) {
        const state = detector.addReading(sensor, reading);
        if (state === "done") resolve(detector.gesture);
        else if (state !== "recording") reject(createClientError(state, GESTURE_ERRORS[state]));
        else if (sensor === "accelerometer") {
          clearTimeout(watchdog);
          watchdog = setTimeout(onTimeout, SENSOR_TIMEOUT_MS);
        }
      },
      onInterrupt: () => reject(createClientError("interrupted", "The app was hidden or closed during the lift.")),
    });
  }).finally(() => {
    unsubscribe();
    clearTimeout(watchdog);
  });
}

/** Unique within one challenge, which scopes idempotency keys. Ten ids fit in one key of 255 characters. */
const createLiftId = () => Date.now().toString(36) + Math.random().toString(36).slice(2, 10);
