// Puts frame timestamps on the sensors' clock. Some Android cameras use a clock that stops during deep sleep.

/** Frames may arrive up to this much later than readings with the same timestamp, on a shared clock. */
const MAX_CAMERA_LATENCY_MS = 200;
/** Assumed when the clocks differ. The service tolerates the remaining error, which is constant. */
const TYPICAL_CAMERA_LATENCY_MS = 60;

/** Relates one stream's timestamps to the JavaScript clock. */
export class StreamClock {
  /** The minimum of arrival time minus timestamp, which is the estimate least affected by a busy thread. */
  offsetMs = Infinity;

  observeTimestamp(timestampMs: number): void {
    this.offsetMs = Math.min(this.offsetMs, performance.now() - timestampMs);
  }
}

/** Returns the milliseconds to add to a frame's timestamp: 0 if both streams appear to share a clock. */
export function estimateFrameShift(cameraClock: StreamClock, sensorClock: StreamClock): number {
  const differenceMs = cameraClock.offsetMs - sensorClock.offsetMs;
  return Math.abs(differenceMs) <= MAX_CAMERA_LATENCY_MS ? 0 : differenceMs - TYPICAL_CAMERA_LATENCY_MS;
}
