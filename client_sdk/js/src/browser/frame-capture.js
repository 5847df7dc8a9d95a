// Passes each camera frame of a lift to the FrameProcessor. The main thread handles references only, never pixels.
/** @import { FrameCapture } from "../../core.js" */
/** @import { FrameProcessor } from "./frame-processor.js" */

const MAX_PENDING_FRAMES = 3; // Each holds one of the camera's few buffers.
const MAX_CAPTURE_LATENCY_MS = 500;

/** @param {HTMLVideoElement} video @param {FrameProcessor} processor @returns {FrameCapture<Blob>} */
export function startFrameCapture(video, processor) {
  const initialOrientation = getOrientation(video);
  /** @type {Set<Promise<unknown>>} */
  const pendingFrames = new Set();
  let previousTime = -Infinity;
  let callbackId = video.requestVideoFrameCallback(onFrame);

  /** @param {number} now @param {VideoFrameCallbackMetadata} metadata */
  function onFrame(now, { captureTime = now }) {
    callbackId = video.requestVideoFrameCallback(onFrame);
    const time = Math.abs(now - captureTime) < MAX_CAPTURE_LATENCY_MS ? captureTime : now;
    const rotation = computeFrameRotation(initialOrientation, getOrientation(video));
    if (pendingFrames.size >= MAX_PENDING_FRAMES || rotation === null || time <= previousTime) return;
    previousTime = time;
    // A frame that fails is dropped. If all do, `recordLift` reports it.
    const pending = sendFrame(time, rotation).catch(() => {});
    pendingFrames.add(pending);
    pending.then(() => pendingFrames.delete(pending));
  }

  /** @param {number} time @param {number} rotation */
  async function sendFrame(time, rotation) {
    const source =
      "VideoFrame" in globalThis ? new VideoFrame(video, { timestamp: 0 }) : await createImageBitmap(video);
    await processor.call("addFrame", [source, time, rotation], [source]);
  }

  async function stopFrames() {
    video.cancelVideoFrameCallback(callbackId);
    await Promise.all(pendingFrames);
  }

  return {
    stop: () => stopFrames().then(() => processor.call("listFrames", [])),
    encodeFrame: ({ time }) => processor.call("encodeFrame", [time]),
    async encodeClip(frames, quality) {
      const image = await processor.call("encodeClip", [frames.map((frame) => frame.time), quality]);
      return { image, byteLength: image.size };
    },
    release() {
      stopFrames()
        .then(() => processor.call("clear", []))
        .catch(() => {}); // The processor has been stopped, which freed the frames.
    },
  };
}

/** @typedef {{ angle: number, isLandscape: boolean }} Orientation */

/** @param {HTMLVideoElement} video @returns {Orientation} */
const getOrientation = (video) => ({
  angle: screen.orientation?.angle ?? 0,
  isLandscape: video.videoWidth > video.videoHeight,
});

/**
 * The browser rotates frames with the screen, which may rotate during a lift. Sensor axes are fixed to the device,
 * so the frames must be too. Returns the clockwise degrees that undo the change for the front camera, or null while the
 * screen and the video disagree.
 * @param {Orientation} initial @param {Orientation} current
 */
export function computeFrameRotation(initial, current) {
  const rotation = (360 + initial.angle - current.angle) % 360;
  return (rotation % 180 !== 0) === (initial.isLandscape !== current.isLandscape) ? rotation : null;
}
