// Timer and cancellation helpers. Hermes has neither AbortSignal.timeout nor AbortSignal.any.
import { createClientError } from "./error.js";

/**
 * Settles as `promise` does, or rejects with the code `aborted` when `signal` is aborted.
 * @template T @param {Promise<T>} promise @param {AbortSignal} [signal] @returns {Promise<T>}
 */
export function raceWithSignal(promise, signal) {
  return new Promise((resolve, reject) => {
    const onAbort = () => reject(createClientError("aborted", "The operation was aborted by the caller."));
    if (signal?.aborted) onAbort();
    signal?.addEventListener("abort", onAbort);
    promise.then(resolve, reject).finally(() => signal?.removeEventListener("abort", onAbort));
  });
}

/** @param {number} durationMs @param {AbortSignal} [signal] @returns {Promise<void>} */
export function sleep(durationMs, signal) {
  /** @type {ReturnType<typeof setTimeout>} */
  let timer;
  const elapsed = new Promise((resolve) => (timer = setTimeout(resolve, durationMs)));
  return raceWithSignal(elapsed, signal).finally(() => clearTimeout(timer));
}
