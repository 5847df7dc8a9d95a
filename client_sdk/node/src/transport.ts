import { setTimeout as sleep } from "node:timers/promises";

import { ApiError, EarkeyError, parseError, TransportError } from "./errors.ts";

const MAX_RETRY_DELAY_MS = 5000;
const TRANSIENT_STATUSES = new Set([408, 502, 503, 504]);
/** The server returns these before it processes a request, so any request may be sent again. */
const UNPROCESSED_REQUEST_CODES = new Set(["overloaded", "rate_limited"]);

export interface TransportOptions {
  /** For each attempt, on top of a long poll's `wait`. Default 10,000. */
  timeoutMs?: number;
  /** Further attempts after a transient failure. Default 2. */
  retries?: number;
}

/** Returns a successful response or throws an EarkeyError. If the caller aborts, throws the signal's reason. */
export async function sendWithRetries(
  request: Request,
  { timeoutMs = 10_000, retries = 2 }: TransportOptions,
): Promise<Response> {
  const waitMs = 1000 * Number(new URL(request.url).searchParams.get("wait"));
  for (let attempt = 0; ; attempt++) {
    try {
      return await send(request, timeoutMs + waitMs);
    } catch (error) {
      request.signal.throwIfAborted();
      const retryAfterMs = error instanceof ApiError ? 1000 * (error.problem.retry_after ?? 0) : 0;
      if (attempt >= retries || retryAfterMs > MAX_RETRY_DELAY_MS || !canRetry(request, error)) throw error;
      const backoffMs = Math.min(250 * 2 ** attempt, MAX_RETRY_DELAY_MS) * (0.5 + Math.random() / 2);
      await sleep(retryAfterMs + backoffMs, undefined, { signal: request.signal }).catch(() => {
        throw request.signal.reason;
      });
    }
  }
}

function canRetry({ method, headers }: Request, error: unknown): boolean {
  if (error instanceof ApiError && UNPROCESSED_REQUEST_CODES.has(error.code)) return true;
  const isTransient = error instanceof ApiError ? TRANSIENT_STATUSES.has(error.status) : error instanceof EarkeyError;
  return isTransient && (method === "GET" || headers.has("Idempotency-Key"));
}

/** One attempt. The body is read here, so that the timeout and the retries cover it too. */
async function send(request: Request, timeoutMs: number): Promise<Response> {
  const { origin } = new URL(request.url);
  const signal = AbortSignal.any([request.signal, AbortSignal.timeout(timeoutMs)]);
  let response: Response, body: Buffer<ArrayBuffer>;
  try {
    response = await fetch(request.clone(), { signal, redirect: "manual" });
    body = Buffer.from(await response.arrayBuffer());
  } catch (cause) {
    const reason = signal.aborted ? `timed out after ${timeoutMs} ms` : ((cause as Error).cause ?? cause);
    throw new TransportError(`No response from ${origin}: ${reason}`, { cause });
  }
  if (!response.ok) throw parseError(response, body);
  if (response.headers.get("Content-Type")?.startsWith("text/html")) {
    throw new TransportError(`${origin} returned an HTML page, not an Earkey response. Check the URL and the proxy.`);
  }
  return new Response(body.length ? body : null, response);
}
