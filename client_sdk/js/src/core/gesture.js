// Detects the end of a lift. The service segments the exact movement, so stopping late is harmless.
/** @import { Gesture, GestureState, Reading, Sensor } from "../../core.js" */

// These thresholds are derived from hand tremor and the size of a lift, and tested on synthetic lifts only.
const MIN_ACCELERATION_CHANGE = 3; // m/s² from the initial pose: a tilt of 18 degrees, well above a tap on the screen.
const MIN_ROTATION_DEGREES = 35;
const MIN_RETAINED_ROTATION = 0.4; // Of the peak rotation. With less, the phone has been lowered again.
const POSE_WINDOW_MS = 150;
const REST_WINDOW_MS = 500; // Long enough for the camera's exposure to settle on the ear.
const MIN_REST_READINGS = 5;
const MAX_REST_ACCELERATION_RMS = 0.45; // m/s², about the mean.
const MAX_REST_ROTATION_RMS = 20; // deg/s.
const MOVEMENT_TIMEOUT_MS = 5000;
const MAX_DURATION_MS = 8000;
const ZERO = [0, 0, 0];

export class GestureDetector {
  #initialPose = ZERO;
  #rotation = ZERO; // The integral of the rotation rate, in degrees.
  #peakRotation = 0;
  #hasMoved = false;
  /** @type {GestureState} */
  #state = "recording";

  /** @param {Gesture["source"]} source */
  constructor(source) {
    /** @type {Gesture} */
    this.gesture = { source, accelerometer: [], gyroscope: [] };
  }

  /** @param {Sensor} sensor @param {Reading} reading @returns {GestureState} */
  addReading(sensor, reading) {
    if (this.#state !== "recording" || !reading.every(Number.isFinite)) return this.#state;
    const readings = this.gesture[sensor];
    const [time, ...vector] = reading;
    const intervalSeconds = readings.length ? (time - readings[readings.length - 1][0]) / 1000 : 0;
    readings.push(/** @type {Reading} */ (reading.map((value) => Math.round(value * 1e4) / 1e4)));
    if (sensor === "gyroscope") {
      this.#rotation = this.#rotation.map((angle, axis) => angle + vector[axis] * intervalSeconds);
      this.#peakRotation = Math.max(this.#peakRotation, computeDistance(this.#rotation, ZERO));
    } else {
      this.#state = this.#computeState(time);
    }
    return this.#state;
  }

  /** @param {number} now @returns {GestureState} */
  #computeState(now) {
    const { accelerometer, gyroscope } = this.gesture;
    const elapsedMs = now - accelerometer[0][0];
    const pose = computeMeanVector(getVectorsSince(accelerometer, now - POSE_WINDOW_MS));
    if (elapsedMs <= POSE_WINDOW_MS) this.#initialPose = pose;

    // An upright phone rotates about the vertical only, which the accelerometer does not register.
    const rotation = computeDistance(this.#rotation, ZERO);
    const isDisplaced =
      computeDistance(pose, this.#initialPose) > MIN_ACCELERATION_CHANGE || rotation > MIN_ROTATION_DEGREES;
    this.#hasMoved ||= isDisplaced;
    if (!this.#hasMoved) return elapsedMs > MOVEMENT_TIMEOUT_MS ? "no_movement" : "recording";

    const accelerations = getVectorsSince(accelerometer, now - REST_WINDOW_MS);
    const isAtRest =
      accelerations.length >= MIN_REST_READINGS &&
      computeRms(accelerations, computeMeanVector(accelerations)) < MAX_REST_ACCELERATION_RMS &&
      computeRms(getVectorsSince(gyroscope, now - REST_WINDOW_MS), ZERO) < MAX_REST_ROTATION_RMS;
    if (!isAtRest && elapsedMs <= MAX_DURATION_MS) return "recording";
    const hasRotatedBack =
      this.#peakRotation > MIN_ROTATION_DEGREES && rotation < MIN_RETAINED_ROTATION * this.#peakRotation;
    return isDisplaced && !hasRotatedBack ? "done" : "no_pause";
  }
}

/** @param {Reading[]} readings @param {number} startTime */
function getVectorsSince(readings, startTime) {
  let index = readings.length;
  while (index > 0 && readings[index - 1][0] >= startTime) index--;
  return readings.slice(index).map((reading) => reading.slice(1));
}

/** @param {number[]} values */
const computeMean = (values) => values.reduce((sum, value) => sum + value, 0) / (values.length || 1);

/** @param {number[][]} vectors */
const computeMeanVector = (vectors) => [0, 1, 2].map((axis) => computeMean(vectors.map((vector) => vector[axis])));

/** @param {number[]} a @param {number[]} b */
const computeDistance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);

/** @param {number[][]} vectors @param {number[]} center */
const computeRms = (vectors, center) =>
  Math.sqrt(computeMean(vectors.map((vector) => computeDistance(vector, center) ** 2)));
