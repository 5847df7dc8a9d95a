// The worker's entry point: runs FrameBuffer methods for FrameProcessor.
import { FrameBuffer } from "./frame-buffer.js";

/** @type {any} */
const buffer = new FrameBuffer();

addEventListener("message", async ({ data: { id, method, args } }) => {
  try {
    postMessage({ id, result: await buffer[method](...args) });
  } catch (error) {
    postMessage({ id, error: String(error) });
  }
});
postMessage({ isReady: true });
