// Converts expo-sensors' readings (seconds, g with each platform's sign, rad/s) to the core's (ms, m/s², deg/s).
import { createClientError, type MotionListener, type Sensor } from "earkey-client/core";
import { Accelerometer, Gyroscope } from "expo-sensors";
import { AppState, Platform } from "react-native";

import { StreamClock } from "./clock";

const STANDARD_GRAVITY = 9.80665;
const UPDATE_INTERVAL_MS = 10;

export class MotionSensors {
  /** Restarted by each `subscribe`, because the offset changes while the phone sleeps. */
  clock = new StreamClock();
  #listener: MotionListener | undefined;
  #subscriptions: { remove(): void }[] = [];

  async start(): Promise<void> {
    if (!(await Accelerometer.isAvailableAsync())) {
      throw createClientError("motion_unavailable", "expo-sensors reports no accelerometer.");
    }
    const hasGyroscope = await Gyroscope.isAvailableAsync();
    this.#listen("accelerometer", Accelerometer, Platform.OS === "ios" ? -STANDARD_GRAVITY : STANDARD_GRAVITY);
    if (hasGyroscope) this.#listen("gyroscope", Gyroscope, 180 / Math.PI);
    this.#subscriptions.push(
      AppState.addEventListener("change", (state) => state !== "active" && this.#listener?.onInterrupt()),
    );
  }

  subscribe(listener: MotionListener): () => void {
    this.clock = new StreamClock();
    this.#listener = listener;
    return () => (this.#listener = undefined);
  }

  stop(): void {
    this.#listener?.onInterrupt();
    for (const subscription of this.#subscriptions.splice(0)) subscription.remove();
  }

  #listen(sensor: Sensor, nativeSensor: typeof Accelerometer | typeof Gyroscope, scale: number): void {
    nativeSensor.setUpdateInterval(UPDATE_INTERVAL_MS);
    const subscription = nativeSensor.addListener(({ timestamp, x, y, z }) => {
      this.clock.observeTimestamp(1000 * timestamp);
      this.#listener?.onReading(sensor, [1000 * timestamp, scale * x, scale * y, scale * z]);
    });
    this.#subscriptions.push(subscription);
  }
}
