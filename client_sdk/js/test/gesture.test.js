import assert from "node:assert/strict";
import { test } from "node:test";
import { GestureDetector } from "../src/core/index.js";

/** Feeds 50 Hz readings, and returns the first final state with its time. */
function detectEnd(getAcceleration, getRotationRate) {
  const detector = new GestureDetector("web");
  for (let time = 0; ; time += 20) {
    if (getRotationRate) detector.addReading("gyroscope", [time, ...getRotationRate(time)]);
    const state = detector.addReading("accelerometer", [time, ...getAcceleration(time)]);
    if (state !== "recording") return [state, time];
  }
}

/** Returns the two sensor functions of a phone that tilts about x through [time, degrees] keyframes. */
function makeTilt(...keyframes) {
  function getDegrees(time) {
    const index = keyframes.findLastIndex(([keyTime]) => keyTime <= time);
    const [[startTime, start], [endTime, end] = [Infinity, start]] = keyframes.slice(index);
    return start + ((end - start) * (time - startTime)) / (endTime - startTime);
  }
  const getRadians = (time) => (getDegrees(time) * Math.PI) / 180;
  return [
    (time) => [0, 9.8 * Math.sin(getRadians(time)), 9.8 * Math.cos(getRadians(time))],
    (time) => [1000 * (getDegrees(time + 1) - getDegrees(time)), 0, 0],
  ];
}

test("a lift ends about half a second after the phone stops", () => {
  assert.deepEqual(detectEnd(...makeTilt([0, 0], [300, 0], [1300, 80])), ["done", 1780]);
});

test("a spike from the tap is not a movement", () => {
  assert.deepEqual(
    detectEnd((time) => [0, 0, time === 200 ? 15 : 9.8]),
    ["no_movement", 5020],
  );
});

test("an upright phone that only rotates about the vertical has been lifted", () => {
  assert.equal(
    detectEnd(
      () => [0, 9.8, 0],
      (time) => [0, time < 1000 ? 90 : 0, 0],
    )[0],
    "done",
  );
});

test("lifting and lowering without a rest is no_pause, also without a gyroscope or to another pose", () => {
  const [getAcceleration, getRotationRate] = makeTilt([0, 0], [300, 0], [1200, 90], [2100, 0]);
  assert.equal(detectEnd(getAcceleration, getRotationRate)[0], "no_pause");
  assert.equal(detectEnd(getAcceleration)[0], "no_pause");
  assert.equal(detectEnd(...makeTilt([0, 0], [300, 0], [1200, 90], [2100, 25]))[0], "no_pause");
});

test("a lift with an overshoot is done", () => {
  assert.equal(detectEnd(...makeTilt([0, 0], [300, 0], [1200, 100], [1500, 70]))[0], "done");
});

test("a phone that never rests is recorded for 8 s", () => {
  const getAcceleration = (time) => [2 * Math.sin(time / 40), time < 500 ? 0 : 9.8, time < 500 ? 9.8 : 0];
  assert.deepEqual(detectEnd(getAcceleration), ["done", 8020]);
});

test("a single reading after a gap is not a rest", () => {
  const detector = new GestureDetector("web");
  detector.addReading("accelerometer", [0, 0, 0, 9.8]);
  assert.equal(detector.addReading("accelerometer", [700, 0, 9.8, 0]), "recording");
});
