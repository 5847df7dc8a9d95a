import assert from "node:assert/strict";
import { test } from "node:test";
import { computeFrameRotation } from "../src/browser/frame-capture.js";
import { detectGestureSource, isWebView } from "../src/browser/support.js";

const IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15";
const MAC = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) Safari/605.1.15";

test("the gesture source and WebViews are detected from the user agent", () => {
  for (const [userAgent, maxTouchPoints, expectedSource, expectedWebView] of [
    [`${IPHONE} CriOS/130.0 Mobile/15E148 Safari/604.1`, 5, "web-ios", false],
    [`${IPHONE} Mobile/15E148`, 5, "web-ios", true],
    [MAC, 5, "web-ios", false],
    [MAC, 0, "web", false],
    ["Mozilla/5.0 (Linux; Android 10; K) Chrome/150.0 Mobile Safari/537.36", 5, "web", false],
    ["Mozilla/5.0 (Linux; Android 10; K; wv) Version/4.0 Chrome/150.0 Mobile Safari/537.36", 5, "web", true],
  ]) {
    const navigator = { userAgent, maxTouchPoints };
    assert.deepEqual(
      [detectGestureSource(navigator), isWebView(navigator)],
      [expectedSource, expectedWebView],
      userAgent,
    );
  }
});

test("a screen rotation during a lift is undone once the video has followed it", () => {
  const getRotation = (angle, isLandscape) =>
    computeFrameRotation({ angle: 0, isLandscape: false }, { angle, isLandscape });
  assert.deepEqual(
    [getRotation(0, false), getRotation(90, true), getRotation(180, false), getRotation(270, true)],
    [0, 270, 180, 90],
  );
  assert.deepEqual([getRotation(90, false), getRotation(0, true)], [null, null]);
});
