import assert from "node:assert/strict";
import { test } from "node:test";
import { Transport } from "../src/core/index.js";
import { ACCEPT, FakeService, hang, makeProblem, makeResponse, useFakeClock } from "./fakes.js";

/** Runs one request to completion on a fake clock. */
async function sendRequest(advance, responses, method, options) {
  const service = new FakeService(responses);
  const transport = new Transport({ url: "https://example.test/earkey//", credential: "key", fetch: service.fetch });
  const outcome = transport.request(method, "verify", options).catch((error) => error);
  await advance(20_000);
  return [await outcome, service.requests];
}

test("a lost response, a proxy error and a truncated body are retried with one idempotency key", async (context) => {
  const failures = [new TypeError(), makeResponse(502, "text/html", ""), makeResponse(200, "application/json", "{")];
  const [result, requests] = await sendRequest(useFakeClock(context), [...failures, ACCEPT], "POST", {
    idempotencyKey: "a",
  });
  assert.deepEqual(result, ACCEPT);
  assert.deepEqual(
    requests.map(({ path, headers }) => [path, headers["Idempotency-Key"]]),
    Array(4).fill(["verify", "a"]),
  );
});

test("a non-idempotent request is retried only if the service did not execute it", async (context) => {
  const responses = [makeProblem(429, "rate_limited", { retry_after: 1 }), new TypeError(), ACCEPT];
  const [error, requests] = await sendRequest(useFakeClock(context), responses, "POST", { json: { a: 1 } });
  assert.deepEqual([error.code, requests.length, requests[0].body], ["network", 2, '{"a":1}']);
});

test("a lockout, a long rate limit and a 422 are not retried", async (context) => {
  const advance = useFakeClock(context);
  for (const [status, code, retry_after] of [
    [429, "user_must_wait", 1],
    [429, "rate_limited", 50],
    [423, "user_locked"],
    [422, "blurred"],
  ]) {
    const [error, requests] = await sendRequest(advance, [makeProblem(status, code, { retry_after })], "GET");
    assert.deepEqual([error.status, error.code, error.retryAfter, requests.length], [status, code, retry_after, 1]);
  }
});

test("timeoutMs and retries bound a fetch that ignores its signal", async (context) => {
  const [error, requests] = await sendRequest(useFakeClock(context), [hang, hang, ACCEPT], "GET", {
    timeoutMs: 1000,
    retries: 1,
  });
  assert.match(error.message, /timeoutMs \(1000\)/);
  assert.deepEqual(
    requests.map(({ signal }) => signal.aborted),
    [true, true],
  );
});

test("an aborted request is not retried", async (context) => {
  const controller = new AbortController();
  const responses = [() => (controller.abort(), hang()), ACCEPT];
  const [error, requests] = await sendRequest(useFakeClock(context), responses, "GET", { signal: controller.signal });
  assert.deepEqual([error.code, requests.length], ["aborted", 1]);
});

test("a captive portal's page is not parsed as a response", async (context) => {
  const [error] = await sendRequest(useFakeClock(context), [makeResponse(200, "text/html", "<html>")], "GET");
  assert.equal(error.code, "http_200");
});
