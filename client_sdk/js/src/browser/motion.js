// The accelerometer and the gyroscope, through `devicemotion` events.
/** @import { MotionListener, Reading, Sensor } from "../../core.js" */
import { createClientError } from "../core/error.js";
import { SENSOR_TIMEOUT_MS } from "../core/recording.js";

/** Listens from `start` to `stop`, and not only during a lift: Chrome needs about 150 ms to restart a sensor. */
export class MotionSensors {
  /** @type {Set<MotionListener>} */
  #listeners = new Set();
  #lifetime = new AbortController();

  /** Must be called during a tap. Resolves at the first reading. */
  async start() {
    const motionEvent = /** @type {{ requestPermission?: () => Promise<string> } | undefined} */ (
      globalThis.DeviceMotionEvent
    );
    const permission = await motionEvent?.requestPermission?.().catch((cause) => {
      throw createClientError("motion_denied", "Motion permission must be requested during a tap.", cause);
    });
    if (permission === "denied") throw createClientError("motion_denied", "Motion permission was denied.");

    const { signal } = this.#lifetime;
    addEventListener("devicemotion", (event) => this.#onMotion(event), { signal });
    document.addEventListener("visibilitychange", () => this.#interrupt(), { signal });
    await this.#waitForReading();
  }

  stop() {
    this.#lifetime.abort();
    this.#interrupt();
  }

  /** @param {MotionListener} listener */
  subscribe(listener) {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  #waitForReading() {
    let unsubscribe = () => {};
    return new Promise((resolve, reject) => {
      const detail = `No devicemotion reading within ${SENSOR_TIMEOUT_MS} ms.`;
      setTimeout(() => reject(createClientError("motion_unavailable", detail)), SENSOR_TIMEOUT_MS);
      unsubscribe = this.subscribe({ onReading: resolve, onInterrupt() {} });
    }).finally(() => unsubscribe());
  }

  /** @param {DeviceMotionEvent} event */
  #onMotion({ timeStamp, accelerationIncludingGravity: acceleration, rotationRate }) {
    // Unlike the angles of `deviceorientation`, alpha, beta and gamma are the rates about x, y and z.
    this.#emit("gyroscope", [timeStamp, rotationRate?.alpha, rotationRate?.beta, rotationRate?.gamma]);
    this.#emit("accelerometer", [timeStamp, acceleration?.x, acceleration?.y, acceleration?.z]);
  }

  /**
   * Values are null until a sensor has started, and always if it is absent.
   * @param {Sensor} sensor @param {unknown[]} values
   */
  #emit(sensor, values) {
    if (!values.every(Number.isFinite)) return;
    for (const listener of this.#listeners) listener.onReading(sensor, /** @type {Reading} */ (values));
  }

  #interrupt() {
    for (const listener of this.#listeners) listener.onInterrupt();
  }
}
