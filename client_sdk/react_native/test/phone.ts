// The state behind the replaced native modules, and playback of the streams that test_react_native.py writes.
import type { KeyObject } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";

import sharp from "sharp";

type SensorName = "accelerometer" | "gyroscope";
type Measurement = { timestamp: number; x: number; y: number; z: number };
/** In SI units, with Android's sign. */
type Stream = Record<SensorName, [number, number, number, number][]> & { frame_times: number[] };

const UPTIME_SECONDS = 90_000;
const CAMERA_LATENCY_SECONDS = 0.08;
const ROW_PADDING = 64;

export class Phone {
  os: "android" | "ios" = "android";
  /** Seconds by which the camera's clock is behind the sensors'. */
  cameraClockLag = 0;
  grantsCameraPermission = true;
  hasGyroscope = true;
  hasKeystore = true;
  keys = new Map<string, KeyObject>();
  sensorListeners = { accelerometer: new Set<Listener>(), gyroscope: new Set<Listener>() };
  onFrame: ((frame: unknown) => void) | undefined;
  isCameraActive = false;
  isCapturing = false;
  undisposedFrameCount = 0;
  playedUris: string[] = [];

  /** Delivers a stream in timestamp order, faster than real time, with `performance.now` following the stream. */
  async playStream(name: string): Promise<void> {
    const directory = join(process.env.EARKEY_STREAMS!, name);
    const stream: Stream = JSON.parse(readFileSync(join(directory, "stream.json"), "utf8"));
    const events = [
      ...(["accelerometer", "gyroscope"] as const).flatMap((sensor) =>
        stream[sensor].map((row) => ({ arrival: row[0], deliver: async () => this.#emitReading(sensor, row) })),
      ),
      ...stream.frame_times.map((time, index) => ({
        arrival: time + CAMERA_LATENCY_SECONDS,
        deliver: () => this.#emitFrame(time, join(directory, `${index}.jpg`)),
      })),
    ].sort((a, b) => a.arrival - b.arrival);
    const { now } = performance;
    const startMs = performance.now();
    for (const { arrival, deliver } of events) {
      performance.now = () => startMs + 1000 * arrival;
      await deliver();
      await yieldToEventLoop();
    }
    performance.now = now;
  }

  #emitReading(sensor: SensorName, [time, x, y, z]: Stream[SensorName][number]): void {
    const unit = sensor === "gyroscope" ? 1 : this.os === "ios" ? -9.80665 : 9.80665;
    const measurement = { timestamp: UPTIME_SECONDS + time, x: x / unit, y: y / unit, z: z / unit };
    for (const listener of this.sensorListeners[sensor]) listener(measurement);
  }

  async #emitFrame(time: number, path: string): Promise<void> {
    if (!this.isCameraActive) return;
    const padded = sharp(path).extend({ right: ROW_PADDING }).grayscale().raw();
    const { data, info } = await padded.toBuffer({ resolveWithObject: true });
    const pixels = new Uint8Array(data);
    this.undisposedFrameCount++;
    this.onFrame?.({
      timestamp: (UPTIME_SECONDS + time - this.cameraClockLag) * (this.os === "ios" ? 1 : 1e9),
      width: info.width - ROW_PADDING,
      height: info.height,
      getPlanes: () => [{ bytesPerRow: info.width, getPixelBuffer: () => pixels.buffer }],
      dispose: () => {
        this.undisposedFrameCount--;
        pixels.fill(0); // The camera reuses the buffer.
      },
    });
  }
}

export type Listener = (measurement: Measurement) => void;

/** The phone that the native modules currently act on. */
export const current = { phone: new Phone() };
