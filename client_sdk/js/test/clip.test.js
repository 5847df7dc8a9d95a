import assert from "node:assert/strict";
import { test } from "node:test";
import { buildClip } from "../src/core/clip.js";
import { createRandom } from "./fakes.js";

const makeFrames = (count, getInterval) => {
  let time = 5000;
  return Array.from({ length: count }, () => ({ time: (time += getInterval()) }));
};
const makeCapture = (bytesPerFrame) => ({
  encodeClip: async (frames, quality) => ({
    image: { frames, quality },
    byteLength: frames.length * bytesPerFrame * quality,
  }),
});

test("a clip spans the lift at 10 to 30 Hz, contains the ear frames and fits in 40 kB", async () => {
  const random = createRandom(1);
  for (let trial = 0; trial < 300; trial++) {
    const rateHz = [15, 24, 30, 60][trial % 4];
    const frames = makeFrames(Math.round(rateHz * (1 + 7 * random())), () => 1000 / rateHz + 6 * (random() - 0.5));
    const earFrames = [9, 7, 5, 3, 1].map((offset) => frames.at(-offset));
    const bytesPerFrame = 1000 + 4000 * random();
    const { image, times } = await buildClip(makeCapture(bytesPerFrame), frames, earFrames);

    const meanRateHz = (1000 * (times.length - 1)) / (times.at(-1) - times[0]);
    assert.ok(meanRateHz >= 10 && meanRateHz <= 30, `${meanRateHz} Hz`);
    assert.equal(image.frames[0], frames[0]);
    assert.ok(earFrames.every((frame) => image.frames.includes(frame)));
    assert.ok(times.every((time, index) => Math.abs(time - image.frames[index].time) <= 0.05));
    assert.ok(times.every((time, index) => index === 0 || time > times[index - 1]));
    assert.ok(times.length * bytesPerFrame * image.quality + JSON.stringify(times).length < 40_000);
  }
});

test("there is no clip if the frames are too few or cannot fit", async () => {
  assert.equal(
    await buildClip(
      makeCapture(100),
      makeFrames(5, () => 100),
      [],
    ),
    undefined,
  );
  assert.equal(
    await buildClip(
      makeCapture(1e6),
      makeFrames(60, () => 33),
      [],
    ),
    undefined,
  );
});
