import assert from "node:assert/strict";
import { test } from "node:test";
import { measureFrame, selectEarFrames } from "../src/core/index.js";

test("ear frames come from the approach, not from the sharp face before it or the dark after it", () => {
  const frames = Array.from({ length: 25 }, (_, index) => index * 100).map((time) => ({
    time,
    quality: { brightness: time > 1800 ? 8 : 120, sharpness: time < 600 || time > 1800 ? 900 : 10 + (time === 1700) },
  }));
  assert.deepEqual(
    selectEarFrames(frames).map(({ time }) => time),
    [600, 900, 1200, 1400, 1700],
  );
});

test("dark frames are selected if there are no others, and thumbnail-only frames never", () => {
  const frames = [0, 66].map((time) => ({ time, quality: { brightness: 3, sharpness: 0 } }));
  assert.deepEqual(selectEarFrames([...frames, { time: 99 }]), frames);
});

test("an edge is sharper than a ramp of equal brightness, in luma and in RGBA", () => {
  for (const channelCount of [1, 4]) {
    const measure = (getGray) => {
      const data = Uint8Array.from({ length: 256 * channelCount }, (_, index) =>
        getGray(Math.floor(index / channelCount) % 16),
      );
      return measureFrame({ data, width: 16, height: 16 });
    };
    assert.deepEqual(
      measure((x) => x * 16),
      { brightness: 120, sharpness: 0 },
    );
    assert.deepEqual(
      measure((x) => (x < 8 ? 0 : 240)),
      { brightness: 120, sharpness: (2 * 240 ** 2) / 14 },
    );
  }
});
