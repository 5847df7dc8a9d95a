// Copies, measures and encodes the camera frames of one lift. It uses no DOM, so it runs in a worker.
/** @import { CapturedFrame, FrameQuality } from "../../core.js" */
import { FRAME_SPEC, measureFrame } from "../core/frames.js";

export class FrameBuffer {
  /** By time. @type {Map<number, ImageData>} */
  #thumbnails = new Map();
  /**
   * The latest full-size frames, oldest first.
   * @type {{ time: number, canvas: OffscreenCanvas, quality: FrameQuality }[]}
   */
  #retainedFrames = [];
  #analysisCanvas = new OffscreenCanvas(1, 1);

  /**
   * Takes ownership of `source`.
   * @param {VideoFrame | ImageBitmap} source @param {number} time
   * @param {number} rotation clockwise degrees that align the frame with the first of the lift
   */
  addFrame(source, time, rotation) {
    try {
      const [width, height] = getRotatedSize(source, rotation);
      // Twice the thumbnail's size, which is about the scale at which blur shows.
      if (!this.#thumbnails.size) {
        const scale = FRAME_SPEC.thumbnailSide / Math.min(width, height);
        resizeCanvas(this.#analysisCanvas, 2 * Math.round(width * scale), 2 * Math.round(height * scale));
      }
      const context = drawFrame(this.#analysisCanvas, source, rotation, { willReadFrequently: true });
      const pixels = context.getImageData(0, 0, context.canvas.width, context.canvas.height);
      this.#thumbnails.set(time, createThumbnail(pixels));

      if (time - (this.#retainedFrames.at(-1)?.time ?? -Infinity) < FRAME_SPEC.retainedIntervalMs) return;
      const oldest = this.#retainedFrames.length >= FRAME_SPEC.retainedCount ? this.#retainedFrames.shift() : undefined;
      const scale = Math.min(1, FRAME_SPEC.longSide / Math.max(width, height));
      const canvas = oldest?.canvas ?? new OffscreenCanvas(Math.round(width * scale), Math.round(height * scale));
      drawFrame(canvas, source, rotation);
      this.#retainedFrames.push({ time, canvas, quality: measureFrame(pixels) });
    } finally {
      source.close();
    }
  }

  /** @returns {CapturedFrame[]} */
  listFrames() {
    return [...this.#thumbnails.keys()].map((time) => ({ time, quality: this.#findRetainedFrame(time)?.quality }));
  }

  /** @param {number} time */
  encodeFrame(time) {
    const frame = this.#findRetainedFrame(time);
    if (!frame) throw new RangeError(`No full-size frame is retained at time ${time}.`);
    return frame.canvas.convertToBlob({ type: "image/jpeg", quality: FRAME_SPEC.jpegQuality });
  }

  /** @param {number[]} times @param {number} quality */
  encodeClip(times, quality) {
    const thumbnails = times.flatMap((time) => this.#thumbnails.get(time) ?? []);
    const { width, height } = thumbnails[0];
    const context = getContext(new OffscreenCanvas(width, height * thumbnails.length), { willReadFrequently: true });
    thumbnails.forEach((thumbnail, index) => context.putImageData(thumbnail, 0, index * height));
    return context.canvas.convertToBlob({ type: "image/jpeg", quality });
  }

  clear() {
    this.#thumbnails.clear();
    // Safari has a canvas memory quota, and is slow to collect unreferenced canvases.
    for (const { canvas } of this.#retainedFrames.splice(0)) resizeCanvas(canvas, 0, 0);
  }

  /** @param {number} time */
  #findRetainedFrame(time) {
    return this.#retainedFrames.find((frame) => frame.time === time);
  }
}

/** @param {VideoFrame | ImageBitmap} source @param {number} rotation */
function getRotatedSize(source, rotation) {
  const size = "displayWidth" in source ? [source.displayWidth, source.displayHeight] : [source.width, source.height];
  return rotation % 180 ? size.reverse() : size;
}

/**
 * Fills `canvas` with the rotated `source`.
 * @param {OffscreenCanvas} canvas @param {CanvasImageSource} source @param {number} rotation
 * @param {CanvasRenderingContext2DSettings} [settings]
 */
function drawFrame(canvas, source, rotation, settings) {
  const context = getContext(canvas, settings);
  const [width, height] = rotation % 180 ? [canvas.height, canvas.width] : [canvas.width, canvas.height];
  context.imageSmoothingQuality = "medium";
  context.setTransform(1, 0, 0, 1, canvas.width / 2, canvas.height / 2);
  context.rotate((rotation * Math.PI) / 180);
  context.drawImage(source, -width / 2, -height / 2, width, height);
  return context;
}

/** Converts to BT.601 luma at half the size, with a 2 x 2 box filter. @param {ImageData} image */
function createThumbnail({ data, width, height }) {
  const thumbnail = new ImageData(width / 2, height / 2);
  const rowStride = 4 * width;
  /** @param {number} index */
  const getLuma = (index) => 0.299 * data[index] + 0.587 * data[index + 1] + 0.114 * data[index + 2];
  for (let y = 0, target = 0; y < height; y += 2) {
    for (let x = 0; x < width; x += 2, target += 4) {
      const index = y * rowStride + 4 * x;
      const lumaSum = getLuma(index) + getLuma(index + 4) + getLuma(index + rowStride) + getLuma(index + rowStride + 4);
      thumbnail.data[target] = thumbnail.data[target + 1] = thumbnail.data[target + 2] = lumaSum / 4;
      thumbnail.data[target + 3] = 255;
    }
  }
  return thumbnail;
}

/** @param {OffscreenCanvas} canvas @param {number} width @param {number} height */
const resizeCanvas = (canvas, width, height) => Object.assign(canvas, { width, height });

/** @param {OffscreenCanvas} canvas @param {CanvasRenderingContext2DSettings} [settings] */
const getContext = (canvas, settings) =>
  /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d", settings));
