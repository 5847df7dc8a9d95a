// Moves frames from VisionCamera's thread to the core. They stay in the sensor's orientation, which is constant during
// a lift; the service finds the ear and the camera's axes at any rotation.
import { type CapturedFrame, FRAME_SPEC, type FrameCapture, measureFrame } from "earkey-client/core";
import { Platform } from "react-native";
import type { Frame } from "react-native-vision-camera";
import { createSynchronizable, scheduleOnRN } from "react-native-worklets";

import { estimateFrameShift, StreamClock } from "./clock";
import { encodeJpeg, type GrayImage, resizeImage } from "./gray-image";
import type { Bytes } from "./platform";

interface CameraFrame extends CapturedFrame {
  thumbnail: GrayImage;
  /** Only for the frames that may become ear photos. `preview` is the size that `measureFrame` expects. */
  retained?: { photo: GrayImage; preview: GrayImage };
}

export interface FrameStream {
  /** A worklet, for `useFrameOutput` with the pixel format `yuv`. */
  onFrame(frame: Frame): void;
  startCapture(getSensorClock: () => StreamClock): FrameCapture<Bytes, CameraFrame>;
}

export function createFrameStream(): FrameStream {
  const { longSide, thumbnailSide } = FRAME_SPEC;
  const timestampUnitMs = Platform.OS === "ios" ? 1e3 : 1e-6; // Seconds on iOS, nanoseconds on Android.
  const isCapturing = createSynchronizable(false);
  let activeCapture: Capture | undefined;
  const receiveFrame = (frame: CameraFrame) => activeCapture?.addFrame(frame);

  function onFrame(frame: Frame): void {
    "worklet";
    try {
      if (!isCapturing.getDirty()) return;
      const { width, height } = frame;
      const lumaPlane = frame.getPlanes()[0]!;
      const luma = { data: new Uint8Array(lumaPlane.getPixelBuffer()), width, height };
      const photoScale = Math.min(1, longSide / Math.max(width, height));
      const photo = resizeImage(luma, Math.round(photoScale * Math.min(width, height)), lumaPlane.bytesPerRow);
      const preview = resizeImage(photo, 2 * thumbnailSide, photo.width);
      const thumbnail = resizeImage(preview, thumbnailSide, preview.width);
      scheduleOnRN(receiveFrame, { time: frame.timestamp * timestampUnitMs, thumbnail, retained: { photo, preview } });
    } finally {
      frame.dispose();
    }
  }

  function startCapture(getSensorClock: () => StreamClock): Capture {
    isCapturing.setBlocking(true);
    activeCapture = new Capture(getSensorClock, () => {
      isCapturing.setBlocking(false);
      activeCapture = undefined;
    });
    return activeCapture;
  }

  return { onFrame, startCapture };
}

class Capture implements FrameCapture<Bytes, CameraFrame> {
  #frames: CameraFrame[] = [];
  #retainedFrames: CameraFrame[] = [];
  #cameraClock = new StreamClock();

  constructor(
    private readonly getSensorClock: () => StreamClock,
    private readonly unsubscribe: () => void,
  ) {}

  addFrame({ time, thumbnail, retained }: CameraFrame): void {
    this.#cameraClock.observeTimestamp(time);
    const frame: CameraFrame = { time, thumbnail };
    this.#frames.push(frame);
    if (time - (this.#retainedFrames.at(-1)?.time ?? -Infinity) < FRAME_SPEC.retainedIntervalMs) return;
    frame.retained = retained;
    if (this.#retainedFrames.push(frame) > FRAME_SPEC.retainedCount) delete this.#retainedFrames.shift()!.retained;
  }

  async stop(): Promise<CameraFrame[]> {
    this.unsubscribe();
    const shiftMs = estimateFrameShift(this.#cameraClock, this.getSensorClock());
    return this.#frames.map((frame) => ({
      ...frame,
      time: frame.time + shiftMs,
      quality: frame.retained && measureFrame(frame.retained.preview),
    }));
  }

  encodeFrame(frame: CameraFrame): Promise<Bytes> {
    return encodeJpeg([frame.retained!.photo], FRAME_SPEC.jpegQuality);
  }

  async encodeClip(frames: CameraFrame[], quality: number) {
    const thumbnails = frames.map((frame) => frame.thumbnail);
    const image = await encodeJpeg(thumbnails, quality);
    return { image, byteLength: image.length };
  }

  release(): void {
    this.unsubscribe();
    this.#frames = [];
    this.#retainedFrames = [];
  }
}
