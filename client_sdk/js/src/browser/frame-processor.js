// Runs a FrameBuffer in a worker. Chrome stamps motion events at dispatch, so main-thread work delays or drops them.
import { createClientError } from "../core/error.js";
import { FrameBuffer } from "./frame-buffer.js";

const WORKER_TIMEOUT_MS = 10_000;

export class FrameProcessor {
  /** Resolves to null if no worker can start, such as under the host page's Content-Security-Policy. */
  #worker = startWorker().catch(() => null);
  #mainThreadBuffer = new FrameBuffer();
  /** @type {Map<number, (response: { result?: unknown, error?: string }) => void>} */
  #pendingCalls = new Map();
  #nextCallId = 0;

  async start() {
    (await this.#worker)?.addEventListener("message", ({ data }) => this.#pendingCalls.get(data.id)?.(data));
  }

  async stop() {
    (await this.#worker)?.terminate();
  }

  /**
   * @template {keyof FrameBuffer} Method
   * @param {Method} method @param {Parameters<FrameBuffer[Method]>} args @param {Transferable[]} [transfer]
   * @returns {Promise<Awaited<ReturnType<FrameBuffer[Method]>>>}
   */
  async call(method, args, transfer = []) {
    const worker = await this.#worker;
    const id = this.#nextCallId++;
    let timer = 0;
    try {
      if (!worker) return await /** @type {any} */ (this.#mainThreadBuffer)[method](...args);
      /** @type {Promise<any>} */
      const response = new Promise((resolve, reject) => {
        timer = setTimeout(reject, WORKER_TIMEOUT_MS, `no response within ${WORKER_TIMEOUT_MS} ms`);
        this.#pendingCalls.set(id, ({ result, error }) => (error ? reject(error) : resolve(result)));
        worker.postMessage({ id, method, args }, transfer);
      });
      return await response;
    } catch (cause) {
      throw createClientError("camera_unavailable", `FrameBuffer.${method} failed: ${cause}`, cause);
    } finally {
      clearTimeout(timer);
      this.#pendingCalls.delete(id);
    }
  }
}

/** @returns {Promise<Worker>} */
async function startWorker() {
  const worker = createWorker();
  return new Promise((resolve, reject) => {
    worker.addEventListener("message", () => resolve(worker), { once: true });
    worker.addEventListener("error", reject, { once: true });
    setTimeout(reject, WORKER_TIMEOUT_MS);
  }).catch((error) => {
    worker.terminate();
    throw error;
  });
}

function createWorker() {
  if (new URL(import.meta.url).origin === location.origin) {
    // Bundlers recognize only this literal form.
    return new Worker(new URL("./frame-worker.js", import.meta.url), { type: "module" });
  }
  // A worker's script must be same-origin, but it may import a cross-origin module.
  const source = `import ${JSON.stringify(new URL("./frame-worker.js", import.meta.url))};`;
  return new Worker(URL.createObjectURL(new Blob([source], { type: "text/javascript" })), { type: "module" });
}
