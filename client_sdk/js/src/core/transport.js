// HTTP requests with timeouts, problem documents and retries.
/** @import { RequestOptions, TransportOptions } from "../../core.js" */
import { raceWithSignal, sleep } from "./async.js";
import { createClientError, EarkeyError } from "./error.js";

const TRANSIENT_STATUSES = [408, 502, 503, 504];
// The service returns these before it executes a request, so any request may be repeated.
const NOT_EXECUTED_CODES = ["rate_limited", "overloaded"];
const MAX_RETRY_DELAY_SECONDS = 5;

/** @param {unknown} error */
export function isTransientError(error) {
  if (!(error instanceof EarkeyError)) return false;
  return error.code === "network" || error.code === "rate_limited" || TRANSIENT_STATUSES.includes(error.status ?? 0);
}

export class Transport {
  #options;

  /** @param {TransportOptions} options */
  constructor({ url, credential, fetch, retries = 3, timeoutMs = 30_000 }) {
    this.#options = { baseUrl: String(url).replace(/\/*$/, "/"), credential, fetch, retries, timeoutMs };
  }

  /** @param {string} method @param {string} path @param {RequestOptions} [options] @returns {Promise<any>} */
  async request(method, path, options = {}) {
    const { idempotencyKey, signal, retries = this.#options.retries } = options;
    const isIdempotent = options.idempotent ?? (method === "GET" || Boolean(idempotencyKey));
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.#sendOnce(method, path, options);
      } catch (error) {
        if (!(error instanceof EarkeyError) || attempt >= retries) throw error;
        const { code, retryAfter = 0 } = error;
        const isRetryable = isIdempotent ? isTransientError(error) : NOT_EXECUTED_CODES.includes(code);
        if (!isRetryable || retryAfter > MAX_RETRY_DELAY_SECONDS) throw error;
        const backoffSeconds = Math.min(0.5 * 2 ** attempt, MAX_RETRY_DELAY_SECONDS) * (0.5 + Math.random() / 2);
        await sleep(1000 * (retryAfter + backoffSeconds), signal);
      }
    }
  }

  /** @param {string} method @param {string} path @param {RequestOptions} options */
  async #sendOnce(method, path, { body, json, headers, idempotencyKey, signal, timeoutMs = this.#options.timeoutMs }) {
    const { baseUrl, credential, fetch } = this.#options;
    const controller = new AbortController();
    const init = {
      method,
      headers: {
        Authorization: `Bearer ${credential}`,
        ...(idempotencyKey && { "Idempotency-Key": idempotencyKey }),
        ...(json !== undefined && { "Content-Type": "application/json" }),
        ...headers,
      },
      body: json === undefined ? body : JSON.stringify(json),
      signal: controller.signal,
    };
    async function exchange() {
      const response = await fetch(baseUrl + path, init);
      return { response, text: await response.text() };
    }

    const abort = () => controller.abort();
    const timer = setTimeout(abort, timeoutMs);
    signal?.addEventListener("abort", abort);
    let received;
    try {
      if (signal?.aborted) throw new Error("signal is already aborted");
      received = await raceWithSignal(exchange(), controller.signal);
    } catch (cause) {
      if (signal?.aborted) throw createClientError("aborted", `${method} /${path} was aborted by the caller.`, cause);
      const reason = controller.signal.aborted ? `no response within timeoutMs (${timeoutMs})` : String(cause);
      throw createClientError("network", `${method} /${path} failed: ${reason}.`, cause);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
    return parseResponse(received.response.status, received.response.headers.get("Content-Type") ?? "", received.text);
  }
}

/** @param {number} status @param {string} contentType @param {string} text */
function parseResponse(status, contentType, text) {
  if (status === 204) return null;
  const isProblem = contentType.startsWith("application/problem+json");
  if (!isProblem && !(status < 300 && contentType.startsWith("application/json"))) {
    const detail = `HTTP ${status} with Content-Type "${contentType}" is not from Earkey. Check url and the proxy.`;
    throw new EarkeyError({ code: `http_${status}`, detail, status });
  }
  let document;
  try {
    document = JSON.parse(text);
  } catch (cause) {
    throw createClientError("network", `The body of the HTTP ${status} response is truncated or not JSON.`, cause);
  }
  if (isProblem) throw new EarkeyError(document);
  return document;
}
