import assert from "node:assert/strict";
import type { ServerResponse } from "node:http";
import { test } from "node:test";

import { EarkeyClient } from "earkey-node";

import { createAccount, PaymentBackend } from "../examples/payment-backend.ts";
import { connectToStub, respondWith } from "./stub-server.ts";

const VERIFY = { user_id: "u1", purpose: "verify" } as const;
const PAYMENT = { id: "payment-1", payee: "Example Store", amountEur: 40 };
const dropConnection = (response: ServerResponse) => response.destroy();
const stallBody = (response: ServerResponse) => response.write("{");

test("a GET is retried after a dropped connection and a gateway error", async (context) => {
  const handlers = [dropConnection, respondWith(502, {}), respondWith(200, { user_id: "u1" })];
  const { earkey } = await connectToStub(context, handlers);
  assert.equal((await earkey.getUser("u1")).user_id, "u1");
});

test("a POST is retried only when the server did not process it", async (context) => {
  const { earkey, requests } = await connectToStub(context, [respondWith(503, { code: "overloaded" }), dropConnection]);
  await assert.rejects(earkey.createChallenge(VERIFY), { name: "TransportError" });
  assert.equal(requests.length, 2);
});

test("a long Retry-After is returned to the caller", async (context) => {
  const { earkey } = await connectToStub(context, [respondWith(429, { code: "rate_limited", retry_after: 40 })]);
  await assert.rejects(earkey.getUser("u1"), {
    code: "rate_limited",
    problem: { code: "rate_limited", retry_after: 40 },
  });
});

test("the timeout covers the response body", async (context) => {
  const { earkey } = await connectToStub(context, [stallBody], { timeoutMs: 200, retries: 0 });
  await assert.rejects(earkey.getUser("u1"), { name: "TransportError", message: /timed out after 200 ms/ });
});

test("waitForChallenge polls past timeoutMs until the challenge is no longer pending", async (context) => {
  const respondLate = (response: ServerResponse) => setTimeout(respondWith(200, { status: "expired" }), 100, response);
  const handlers = [respondWith(200, { status: "pending" }), respondLate];
  const { earkey, requests } = await connectToStub(context, handlers, { timeoutMs: 1, retries: 0 });
  assert.equal((await earkey.waitForChallenge("c1")).status, "expired");
  assert.deepEqual(requests, Array(2).fill("GET /challenges/c1?wait=30"));
});

test("an abort ends a long poll with the signal's reason", async (context) => {
  const controller = new AbortController();
  const reason = new Error("shutting down");
  const { earkey } = await connectToStub(context, [() => controller.abort(reason)]);
  await assert.rejects(earkey.waitForChallenge("c1", { signal: controller.signal }), reason);
});

test("a redirect and an HTML page are errors", async (context) => {
  const { earkey } = await connectToStub(context, [
    (response) => response.writeHead(302, { Location: "/login" }).end(),
    (response) => response.writeHead(200, { "Content-Type": "text/html" }).end("<p>Sign in"),
  ]);
  await assert.rejects(earkey.deleteUser("u1"), { name: "ApiError", code: "http_302" });
  await assert.rejects(earkey.deleteUser("u1"), { name: "TransportError", message: /HTML/ });
});

test("an identifier that would select another route is never sent", async (context) => {
  const { earkey, requests } = await connectToStub(context, []);
  for (const invalid of ["", ".", "..", undefined] as string[]) {
    await assert.rejects(earkey.deleteSample("u1", invalid), /sample_id must be/);
    await assert.rejects(earkey.deleteProfile("u1", invalid), /profile must be/);
  }
  assert.deepEqual(requests, []);
});

test("an invalid option is named without its value", () => {
  assert.throws(() => new EarkeyClient({ url: "localhost:8000", apiKey: "ek_test" }), /url must be/);
  assert.throws(() => new EarkeyClient({ url: "http://127.0.0.1", apiKey: "ek_se\ncret" }), {
    message: "apiKey must be a non-empty ASCII string.",
  });
});

test("the example does not pay on another payment's accepted challenge", async (context) => {
  const accepted = { status: "completed", result: { decision: "accept" } };
  const { earkey } = await connectToStub(context, [respondWith(201, { id: "c1" }), respondWith(200, accepted)]);
  const [backend, account] = [new PaymentBackend(earkey), await createAccount("u1", "4821")];
  await backend.startPayment(account, PAYMENT);
  assert.equal(await backend.finishPayment(account, { ...PAYMENT, id: "payment-2" }), "ask_for_pin");
  assert.equal(await backend.finishPayment(account, PAYMENT), "paid");
});

test("the example falls back on the PIN in an outage, and limits parallel guesses", async (context) => {
  const { earkey } = await connectToStub(context, [dropConnection]);
  const [backend, account] = [new PaymentBackend(earkey), await createAccount("u1", "4821")];
  assert.equal(await backend.startPayment(account, PAYMENT), null);
  assert.equal(await backend.payWithPin(account, PAYMENT, "4821"), true);
  const second = { ...PAYMENT, id: "payment-2" };
  await Promise.all(["0", "1", "2", "4821"].map((pin) => backend.payWithPin(account, second, pin)));
  assert.deepEqual([...account.paidIds], [PAYMENT.id]);
});

test("after the PIN, the example cancels the open challenge and issues no enrollment token", async (context) => {
  const handlers = [respondWith(201, { id: "c1" }), (response: ServerResponse) => response.writeHead(204).end()];
  const { earkey, requests } = await connectToStub(context, handlers);
  const [backend, account] = [new PaymentBackend(earkey), await createAccount("u1", "4821")];
  await backend.startPayment(account, PAYMENT);
  await backend.payWithPin(account, PAYMENT, "4821");
  assert.deepEqual(requests, ["POST /challenges", "DELETE /challenges/c1"]);
});
