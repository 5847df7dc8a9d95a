// The liveness clip: frame selection, timing and the size budget.
/** @import { CapturedFrame, Clip, FrameCapture } from "../../core.js" */

export const MAX_CLIP_BYTES = 39_500; // For `clip` and `clip_times`. With their multipart headers, under 40 kB.
const MIN_FRAME_COUNT = 8;
// Tried in order until the JPEG fits: [frames a second, JPEG quality].
const ENCODINGS = [
  [20, 0.4],
  [15, 0.35],
  [11, 0.3],
  [11, 0.15],
  [11, 0.05],
];

/**
 * Selects the frame nearest to each tick of a `rateHz` clock. `requiredFrames` replace the frames of their ticks.
 * @template {CapturedFrame} Frame
 * @param {Frame[]} frames in time order @param {Frame[]} requiredFrames @param {number} rateHz @returns {Frame[]}
 */
export function selectClipFrames(frames, requiredFrames, rateHz) {
  const intervalMs = 1000 / rateHz;
  /** @param {Frame} frame */
  const getPosition = (frame) => (frame.time - frames[0].time) / intervalMs;
  /** @param {Frame} frame */
  const getTickError = (frame) => Math.abs(getPosition(frame) - Math.round(getPosition(frame)));
  /** @type {Map<number, Frame>} */
  const frameByTick = new Map();
  for (const frame of frames) {
    const tick = Math.round(getPosition(frame));
    const current = frameByTick.get(tick);
    if (!current || getTickError(frame) < getTickError(current)) frameByTick.set(tick, frame);
  }
  for (const frame of requiredFrames) frameByTick.delete(Math.round(getPosition(frame)));
  return [...frameByTick.values(), ...requiredFrames].sort((a, b) => a.time - b.time);
}

/**
 * Returns undefined if there are too few frames, or if no encoding fits in `MAX_CLIP_BYTES`.
 * @template Image @template {CapturedFrame} Frame
 * @param {FrameCapture<Image, Frame>} capture @param {Frame[]} frames
 * @param {Frame[]} earFrames always included, because the service looks for the ear photo in the clip
 * @returns {Promise<Clip<Image> | undefined>}
 */
export async function buildClip(capture, frames, earFrames) {
  for (const [rateHz, quality] of ENCODINGS) {
    const selected = selectClipFrames(frames, earFrames, rateHz);
    if (selected.length < MIN_FRAME_COUNT) break;
    const times = selected.map((frame) => Math.round(frame.time * 10) / 10);
    const { image, byteLength } = await capture.encodeClip(selected, quality);
    if (byteLength + JSON.stringify(times).length <= MAX_CLIP_BYTES) return { image, times };
  }
  return undefined;
}
