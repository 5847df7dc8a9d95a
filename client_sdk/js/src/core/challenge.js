// The API calls of a challenge token.
/** @import { CallOptions, ChallengeClientOptions, ChallengeInfo, ChallengeStatus } from "../../core.js" */
/** @import { Enrolment, FormPart, Lift, Platform, Verification } from "../../core.js" */
/** @typedef {{ usable: boolean, code: string, detail: string, quality: number }} SampleQuality */
import { createClientError, EarkeyError } from "./error.js";
import { buildSignedMessage, resolveSigner } from "./signing.js";
import { isTransientError, Transport } from "./transport.js";

export const STATUS_TIMEOUT_MS = 4000;

/** @template Image */
export class ChallengeClient {
  #transport;
  #platform;
  #bindDevice;
  /** @type {ChallengeInfo | undefined} */
  #info;
  /** Ids of the lifts that need no quality pre-check. @type {Set<string>} */
  #checkedLiftIds = new Set();
  /** By message. ECDSA is randomized, and an idempotent retry must have identical parts. @type {Map<string, string>} */
  #signatures = new Map();

  /** @param {string} token @param {ChallengeClientOptions} options @param {Platform<Image>} platform */
  constructor(token, { url, retries, timeoutMs, bindDevice = false }, platform) {
    if (!/^[\w-]+$/.test(token ?? "")) {
      throw createClientError("invalid_credential", "token is empty or has characters outside A-Z, a-z, 0-9, _ and -.");
    }
    this.#transport = new Transport({ url, credential: token, fetch: platform.fetch, retries, timeoutMs });
    this.#platform = platform;
    this.#bindDevice = bindDevice;
  }

  /** @param {CallOptions} [options] @returns {Promise<ChallengeInfo>} */
  async describe(options) {
    return (this.#info = await this.#transport.request("GET", "challenges/current", options));
  }

  /** @param {CallOptions} [options] @returns {Promise<ChallengeStatus>} */
  async getStatus(options) {
    return (this.#info = await this.#transport.request("GET", "challenges/current/status", options));
  }

  /** @param {CallOptions} [options] */
  async getSigner(options) {
    return resolveSigner(await this.#getInfo(options), this.#platform.keyStore, this.#bindDevice);
  }

  /** @param {Lift<Image>} lift @param {CallOptions} [options] @returns {Promise<Lift<Image>>} */
  async check(lift, options) {
    const requiresLiveness = (await this.#getInfo(options)).liveness === "require";
    const form = await this.#platform.encodeForm(buildSampleParts([lift], requiresLiveness));
    /** @type {{ ears: SampleQuality[], gestures: SampleQuality[], liveness: string }} */
    const report = await this.#transport.request("POST", "samples/check", { ...options, ...form, idempotent: true });
    const { ears, gestures, liveness } = report;
    if (!gestures[0].usable) throw createSampleError("gesture", gestures[0]);
    const usableEars = ears.map((ear, index) => ({ ...ear, frame: lift.frames[index] })).filter((ear) => ear.usable);
    if (ears.length && !usableEars.length) {
      // A burst includes frames from before the ear came into view, so `no_ear` is the least specific code.
      throw createSampleError("ear", ears.filter((ear) => ear.code !== "no_ear").pop() ?? ears[0]);
    }
    if (requiresLiveness && liveness !== "passed") {
      const detail = `The challenge requires liveness, and the result is "${liveness}".`;
      throw createSampleError("clip", { code: "liveness_not_passed", detail });
    }
    this.#checkedLiftIds.add(lift.id);
    return { ...lift, frames: usableEars.sort((a, b) => b.quality - a.quality).map((ear) => ear.frame) };
  }

  /** @param {Lift<Image>[]} lifts @param {CallOptions} [options] @returns {Promise<Enrolment>} */
  async enroll(lifts, options) {
    const { liveness } = await this.#getInfo(options);
    // The i-th clip belongs to the i-th gesture, so lifts without a clip go last.
    const orderedLifts = [...lifts.filter((lift) => lift.clip), ...lifts.filter((lift) => !lift.clip)];
    const singleFrameLifts = orderedLifts.map((lift) => ({ ...lift, frames: lift.frames.slice(0, 1) }));
    const parts = buildSampleParts(singleFrameLifts, liveness !== "off");
    const signer = await this.getSigner(options);
    if (signer) parts.push({ name: "device_key", text: signer.publicKey });
    return this.#submit("enroll", parts, lifts.map((lift) => lift.id).join(), options);
  }

  /**
   * A lift is pre-checked only if a 422 would spend the token. Sending it directly saves an upload, lets the policy
   * accept an occluded ear, and records an unusable lift in the audit log.
   * @param {Lift<Image>} lift @param {CallOptions} [options] @returns {Promise<Verification>}
   */
  async verify(lift, options) {
    const { id, liveness, attempts_left: attemptsLeft } = await this.#getInfo(options);
    const signer = await this.getSigner(options);
    if (attemptsLeft <= 1 && !this.#checkedLiftIds.has(lift.id)) await this.check(lift, options);
    this.#checkedLiftIds.add(lift.id);
    const parts = buildSampleParts([lift], liveness !== "off");
    if (signer) {
      const message = await buildSignedMessage(id, parts, this.#platform.computeSha256);
      const signature = this.#signatures.get(message) ?? (await signer.sign(message));
      this.#signatures.set(message, signature);
      parts.push({ name: "signature", text: signature });
    }
    return this.#submit("verify", parts, lift.id, options);
  }

  /** @param {CallOptions} [options] */
  async #getInfo(options) {
    return this.#info ?? this.getStatus(options);
  }

  /**
   * @param {string} path
   * @param {FormPart<Image>[]} parts @param {string} idempotencyKey @param {CallOptions} [options]
   */
  async #submit(path, parts, idempotencyKey, options) {
    const form = await this.#platform.encodeForm(parts);
    try {
      return await this.#transport.request("POST", path, { ...options, ...form, idempotencyKey });
    } catch (error) {
      if (error instanceof EarkeyError && error.status === 422) this.#info = undefined; // `attempts_left` is stale.
      if (!isTransientError(error)) throw error;
      // The service may have committed a result whose response was lost.
      const statusOptions = { signal: options?.signal, retries: 0, timeoutMs: STATUS_TIMEOUT_MS };
      const status = await this.getStatus(statusOptions).catch(() => null);
      if (status?.result) return status.result;
      throw error;
    }
  }
}

/** @template Image @param {Lift<Image>[]} lifts @param {boolean} includeClips @returns {FormPart<Image>[]} */
function buildSampleParts(lifts, includeClips) {
  const clips = includeClips ? lifts.flatMap((lift) => lift.clip ?? []) : [];
  return [
    ...lifts.flatMap((lift) => lift.frames).map((image) => ({ name: "ear", image })),
    ...lifts.map((lift) => ({ name: "gesture", text: JSON.stringify(lift.gesture) })),
    ...clips.map(({ image }) => ({ name: "clip", image })),
    ...clips.map(({ times }) => ({ name: "clip_times", text: JSON.stringify(times) })),
  ];
}

/** Creates the 422 that `/verify` would return. @param {string} part @param {{ code: string, detail: string }} cause */
const createSampleError = (part, { code, detail }) => new EarkeyError({ code, detail, part, status: 422 });
