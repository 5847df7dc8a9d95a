// Frame quality, and selection of the burst of ear photos. The service picks the best ear in the burst.
/** @import { CapturedFrame, FrameQuality } from "../../core.js" */

export const FRAME_SPEC = {
  longSide: 640,
  jpegQuality: 0.85,
  retainedIntervalMs: 60,
  retainedCount: 36, // 2.4 s at 30 frames a second, in 44 MB of RGBA.
  thumbnailSide: 80,
};

const BURST_SIZE = 5;
const APPROACH_MS = 1200;
const MIN_BRIGHTNESS = 30; // The service reports `too_dark` below this mean gray level.

/**
 * Selects the sharpest frame of each fifth of the approach, which ends when the head covers the lens or the recording
 * stops. The globally sharpest frames are unsuitable: they show the face, before the movement.
 * @template {CapturedFrame} Frame @param {Frame[]} frames in time order @returns {Frame[]}
 */
export function selectEarFrames(frames) {
  const retained = frames.flatMap((frame) => (frame.quality ? [{ frame, ...frame.quality }] : []));
  const bright = retained.filter(({ brightness }) => brightness >= MIN_BRIGHTNESS);
  const candidates = bright.length ? bright : retained; // If all are dark, the service reports it.
  const approach = candidates.filter(
    ({ frame }) => frame.time >= candidates[candidates.length - 1].frame.time - APPROACH_MS,
  );
  /** @type {Map<number, typeof approach[number]>} */
  const sharpestBySegment = new Map();
  approach.forEach((candidate, index) => {
    const segment = Math.floor((index * BURST_SIZE) / approach.length);
    if (candidate.sharpness > (sharpestBySegment.get(segment)?.sharpness ?? -1))
      sharpestBySegment.set(segment, candidate);
  });
  return [...sharpestBySegment.values()].map(({ frame }) => frame);
}

/**
 * For RGBA data, the green channel approximates luma.
 * @param {{ data: ArrayLike<number>, width: number, height: number }} image @returns {FrameQuality}
 */
export function measureFrame({ data, width, height }) {
  const pixelStride = data.length / (width * height);
  const rowStride = pixelStride * width;
  const channel = pixelStride === 1 ? 0 : 1;
  let intensitySum = 0;
  let laplacianEnergy = 0;
  for (let y = 1; y < height - 1; y++) {
    for (let x = 1; x < width - 1; x++) {
      const index = y * rowStride + x * pixelStride + channel;
      const neighborSum =
        data[index - pixelStride] + data[index + pixelStride] + data[index - rowStride] + data[index + rowStride];
      intensitySum += data[index];
      laplacianEnergy += (4 * data[index] - neighborSum) ** 2;
    }
  }
  const pixelCount = (width - 2) * (height - 2);
  return { brightness: intensitySum / pixelCount, sharpness: laplacianEnergy / pixelCount };
}
