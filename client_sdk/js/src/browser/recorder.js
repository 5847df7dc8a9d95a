// Connects the browser's camera, sensors, audio and wake lock to the core's `recordLift`.
/** @import { Devices } from "../../core.js" */
/** @import { Recorder } from "../../index.js" */
import { createClientError } from "../core/error.js";
import { recordLift } from "../core/recording.js";
import { startCamera, stopCamera } from "./camera.js";
import { CuePlayer } from "./cues.js";
import { startFrameCapture } from "./frame-capture.js";
import { FrameProcessor } from "./frame-processor.js";
import { MotionSensors } from "./motion.js";
import { checkBrowserSupport, detectGestureSource, isWebView } from "./support.js";

/** @param {HTMLVideoElement} video @returns {Promise<Recorder>} */
export async function openRecorder(video) {
  checkBrowserSupport();
  const cuePlayer = new CuePlayer();
  const sensors = new MotionSensors();
  const processor = new FrameProcessor();
  /** @type {WakeLockSentinel | undefined} */
  let wakeLock;
  let isClosed = false;

  async function acquireWakeLock() {
    // It is released whenever the page is hidden, and battery saving denies it. A lift can be recorded without it.
    if (wakeLock?.released ?? true) wakeLock = await navigator.wakeLock?.request("screen").catch(() => undefined);
  }

  async function prepare() {
    cuePlayer.unlock();
    if (!isClosed) await Promise.all([startCamera(video), acquireWakeLock()]);
    if (!isClosed) return;
    close(); // Again, in case the camera opened after the first call.
    throw createClientError("interrupted", "The recorder is closed.");
  }

  function close() {
    isClosed = true;
    stopCamera(video);
    sensors.stop();
    processor.stop();
    cuePlayer.close();
    wakeLock?.release();
  }

  try {
    cuePlayer.unlock();
    await sensors.start(); // First, because the camera's prompt would outlast the tap's user activation.
    await Promise.all([prepare(), processor.start()]);
  } catch (error) {
    close();
    // The host app decides a WebView's permissions, and the user has no site settings there.
    if (isWebView(navigator)) throw createClientError("unsupported_browser", `In a WebView: ${error}`, error);
    throw error;
  }

  /** @type {Devices<Blob>} */
  const devices = {
    source: detectGestureSource(navigator),
    prepare,
    playCue: (cue) => cuePlayer.play(cue),
    subscribeToMotion: (listener) => sensors.subscribe(listener),
    startFrameCapture: () => startFrameCapture(video, processor),
  };
  return { record: (options) => recordLift(devices, options), close };
}
