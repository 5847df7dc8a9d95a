// Test doubles for the service and the platform.
import { createHash } from "node:crypto";
import { createWebCryptoSigner } from "../src/browser/keys.js";
import { ChallengeClient } from "../src/core/index.js";

export const STATUS_PATH = "challenges/current/status";
export const ACCEPT = { id: "v1", decision: "accept" };
export const USABLE = { usable: true, quality: 0.5 };
export const USABLE_REPORT = { ears: [USABLE], gestures: [USABLE], liveness: "passed" };

export const computeSha256 = async (data) => createHash("sha256").update(data).digest("hex");
export const hang = () => new Promise(() => {});

/** Images are strings here, which also shows that the core does not depend on their type. */
export const makeLift = (id, frames = ["frame"], clip = { image: `clip-${id}`, times: [0, 50] }) => ({
  id,
  frames,
  gesture: { source: "web", accelerometer: [[0, 0, 0, 9.8]], gyroscope: [[0, 0, 0, id.length]] },
  clip: clip ?? undefined,
});

export const makeResponse = (status, contentType, text) => ({
  status,
  headers: new Headers({ "Content-Type": contentType }),
  text: async () => text,
});

export const makeProblem = (status, code, members) =>
  makeResponse(status, "application/problem+json", JSON.stringify({ status, code, detail: "OPERATOR", ...members }));

/** Serves `challenge` on the status route, and `responses` in order on every other route. */
export class FakeService {
  requests = [];
  isReachable = true;

  constructor(responses = [], challenge = {}) {
    this.responses = responses;
    this.challenge = {
      id: "c1",
      purpose: "verify",
      mode: null,
      tenant: "acme",
      display_name: "Acme Pay",
      description: null,
      return_url: null,
      expires_at: new Date(Date.now() + 120_000).toISOString(),
      attempts_left: 3,
      bind_device: false,
      device_key_ids: [],
      signature_required: false,
      liveness: "report",
      locked: false,
      retry_after: null,
      status: "pending",
      result: null,
      ...challenge,
    };
  }

  get uploads() {
    return this.requests.filter(({ path }) => path !== STATUS_PATH);
  }

  /** Returns the values of the parts called `name` in an upload. */
  getParts(uploadIndex, name) {
    return this.uploads[uploadIndex].body.filter((part) => part.name === name).map((part) => part.text ?? part.image);
  }

  fetch = async (url, init) => {
    const path = url.replace("https://example.test/earkey/", "");
    this.requests.push({ path, ...init });
    if (!this.isReachable) return hang();
    const expiresIn = Math.max(0, (Date.parse(this.challenge.expires_at) - Date.now()) / 1000);
    let response = path === STATUS_PATH ? { ...this.challenge, expires_in: expiresIn } : this.responses.shift();
    if (typeof response === "function") response = await response(this);
    if (response instanceof Error) throw response;
    if (response.text) {
      if (response.status === 422) this.challenge.attempts_left--;
      return response;
    }
    return makeResponse(200, "application/json", JSON.stringify(response));
  };

  createClient({ keyStore, ...options } = {}) {
    const platform = { fetch: this.fetch, encodeForm: async (body) => ({ body }), computeSha256, keyStore };
    return new ChallengeClient("ekc_token", { url: "https://example.test/earkey", retries: 0, ...options }, platform);
  }
}

export class MemoryKeyStore {
  #signers = new Map();

  async loadSigner(alias) {
    return this.#signers.get(alias) ?? null;
  }

  async createSigner(alias) {
    const keyPair = await crypto.subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, false, ["sign"]);
    return this.#signers.set(alias, await createWebCryptoSigner(keyPair)).get(alias);
  }
}

/** Mocks the clock, and returns a function that advances it while letting promises settle. */
export function useFakeClock(context) {
  context.mock.timers.enable({ apis: ["setTimeout", "setInterval", "Date"], now: new Date(2030, 0, 1, 12) });
  return async (durationMs = 0) => {
    for (let elapsedMs = 0; ; elapsedMs += 100) {
      await new Promise(setImmediate);
      if (elapsedMs >= durationMs) return;
      context.mock.timers.tick(100);
    }
  };
}

/** Returns a seeded generator of numbers in [0, 1). */
export const createRandom = (seed) => () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
