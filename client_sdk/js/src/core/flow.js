// The enrollment and verification state machine.
/** @import { CallOptions, ChallengeClient, ChallengeStatus, EarkeyError, Enrolment } from "../../core.js" */
/** @import { FlowOptions, FlowState, FlowStep, Lift, Recorder, Verification } from "../../core.js" */
import { raceWithSignal } from "./async.js";
import { STATUS_TIMEOUT_MS } from "./challenge.js";
import { createClientError, toEarkeyError } from "./error.js";
import { isTransientError } from "./transport.js";

const ENROLLMENT_LIFT_COUNT = 5;
const LIFT_DURATION_SECONDS = 5; // A lift that starts later than this before expiry would not arrive in time.
const TICK_MS = 500;
const SLOW_REQUEST_MS = 3000;
const IDLE_POLL_INTERVAL_MS = 10_000;
const IDLE_STEPS = ["consent", "ready"];
const REQUEST_STEPS = ["loading", "checking", "saving"];
// Another lift or another permission request cannot resolve these.
const FATAL_CODES = ["aborted", "gyroscope_required", "insecure_context", "unsupported_browser"];

/** @template Image */
export class CaptureFlow {
  #options;
  /** @type {FlowState} */
  #state = {
    step: "loading",
    challenge: null,
    liftIndex: 0,
    liftCount: 1,
    error: null,
    connection: "ok",
    secondsLeft: 0,
    retryAt: null,
    outcome: null,
  };
  /** @type {Set<() => void>} */
  #listeners = new Set();
  #lifetime = new AbortController();
  /** @type {Promise<FlowState> | undefined} */
  #completion;
  /** @type {ChallengeClient<Image> | undefined} */
  #client;
  /** @type {Promise<Recorder<Image>> | undefined} */
  #recorder;
  /** What `proceed` does in the current state. @type {(() => void) | undefined} */
  #action;
  #liftDeadline = Infinity;
  #nextPollTime = Infinity;

  /** @param {FlowOptions<Image>} options */
  constructor(options) {
    this.#options = options;
  }

  getState = () => this.#state;

  /** @param {() => void} listener */
  subscribe = (listener) => {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  };

  start = () => (this.#completion ??= this.#run());

  proceed = () => {
    this.#updateCountdowns();
    const action = this.#action;
    if (!action || (IDLE_STEPS.includes(this.#state.step) && this.#state.retryAt)) return;
    this.#action = undefined;
    action();
  };

  dispose = () => this.#finish(null, createClientError("aborted", "The flow was disposed."));

  async #run() {
    const ticker = setInterval(() => this.#onTick(), TICK_MS);
    try {
      this.#finish(await raceWithSignal(this.#runSteps(), this.#lifetime.signal), null);
    } catch (error) {
      this.#finish(null, toEarkeyError(error));
    }
    clearInterval(ticker);
    return this.#state;
  }

  async #runSteps() {
    const client = (this.#client = this.#options.createClient());
    const { purpose, mode } = await this.#loadStatus(client, "loading");
    this.#options.checkSupport?.();
    // A device key problem is reported before any lift, but no key is stored before consent.
    if (purpose === "verify") await client.getSigner();
    this.#setState({ liftCount: purpose === "enroll" && mode !== "add" ? ENROLLMENT_LIFT_COUNT : 1 });
    const recorder = await this.#openRecorder();
    if (purpose === "enroll") await client.getSigner();

    /** @type {Lift<Image>[]} */
    let lifts = [];
    for (let error = null; ;) {
      try {
        const lift = await this.#recordLift(recorder, lifts.length, error);
        error = null;
        if (purpose === "verify") return await this.#send("checking", (options) => client.verify(lift, options));
        lifts.push(await this.#send("checking", (options) => client.check(lift, options)));
        if (lifts.length < this.#state.liftCount) continue;
        const usableLifts = lifts;
        lifts = []; // If the set is unusable as a whole, enrollment restarts.
        return await this.#send("saving", (options) => client.enroll(usableLifts, options));
      } catch (caught) {
        error = toEarkeyError(caught);
        if (FATAL_CODES.includes(error.code)) throw error;
        if (!REQUEST_STEPS.includes(this.#state.step)) continue; // The recording failed, and nothing was sent.
        // The response may have spent the token or reported a lockout, and another tab may have completed it.
        await this.#loadStatus(client, "checking");
        if (error.status !== 422 && error.code !== "user_must_wait") throw error;
        if (this.#state.retryAt) error = null; // The countdown replaces the hint.
      }
    }
  }

  async #openRecorder() {
    for (let error = null; ;) {
      try {
        return await this.#waitForAction({ step: "consent", error }, () => {
          this.#setState({ step: "permissions", error: null });
          return (this.#recorder = this.#options.openRecorder());
        });
      } catch (caught) {
        error = toEarkeyError(caught);
        if (FATAL_CODES.includes(error.code)) throw error;
      }
    }
  }

  /** @param {Recorder<Image>} recorder @param {number} liftIndex @param {FlowState["error"]} error */
  async #recordLift(recorder, liftIndex, error) {
    const lift = await this.#waitForAction({ step: "ready", liftIndex, error }, () => {
      this.#setState({ step: "settling", error: null });
      return recorder.record({ onStart: () => this.#setState({ step: "lifting" }) });
    });
    if (this.#state.challenge?.liveness === "require" && !lift.gesture.gyroscope.length) {
      throw createClientError("gyroscope_required", "The challenge requires liveness, and there is no gyroscope.");
    }
    return lift;
  }

  /**
   * Runs `action` synchronously in the next `proceed` call, because iOS grants motion and audio only within a tap.
   * @template T @param {Partial<FlowState>} changes @param {() => Promise<T>} action @returns {Promise<T>}
   */
  #waitForAction(changes, action) {
    const runAction = async () => action(); // Converts a synchronous exception to a rejection.
    const result = new Promise((resolve) => (this.#action = () => resolve(runAction())));
    this.#nextPollTime = Date.now() + IDLE_POLL_INTERVAL_MS;
    this.#setState(changes);
    return raceWithSignal(result, this.#lifetime.signal);
  }

  /** @param {ChallengeClient<Image>} client @param {FlowStep} step */
  async #loadStatus(client, step) {
    const challenge = await this.#send(step, (options) => client.getStatus(options));
    this.#applyStatus(challenge);
    if (this.#lifetime.signal.aborted) throw createClientError("aborted", "The flow has finished.");
    return challenge;
  }

  /**
   * Repeats an idempotent request until it gets a definite response, so that no lift is lost to a connection failure.
   * @template T @param {FlowStep} step @param {(options: CallOptions) => Promise<T>} request @returns {Promise<T>}
   */
  async #send(step, request) {
    const { signal } = this.#lifetime;
    for (;;) {
      const attempt = new AbortController();
      this.#nextPollTime = Date.now() + SLOW_REQUEST_MS;
      this.#setState({ step, connection: "ok", error: null });
      const resendRequested = new Promise((resolve) => {
        this.#action = () => resolve(undefined);
      });
      const response = request({ signal: attempt.signal }).catch((caught) => {
        const error = toEarkeyError(caught);
        if (!isRecoverable(error)) throw error;
        if (!attempt.signal.aborted) this.#setState({ connection: "lost", error });
        return resendRequested;
      });
      try {
        const result = await raceWithSignal(Promise.race([response, resendRequested]), signal);
        if (result !== undefined) return /** @type {T} */ (result);
      } finally {
        this.#action = undefined;
        attempt.abort();
        this.#setState({ connection: "ok", error: null });
      }
    }
  }

  #onTick() {
    this.#updateCountdowns();
    const { step, connection } = this.#state;
    const isRequestStep = REQUEST_STEPS.includes(step);
    if (Date.now() < this.#nextPollTime || !(isRequestStep || IDLE_STEPS.includes(step))) return;
    if (isRequestStep && connection === "ok") this.#setState({ connection: "slow" });
    this.#pollStatus(isRequestStep ? SLOW_REQUEST_MS : IDLE_POLL_INTERVAL_MS);
  }

  /** Detects a cancellation, a lockout, or a result whose response was lost. @param {number} intervalMs */
  async #pollStatus(intervalMs) {
    const action = this.#action;
    this.#nextPollTime = Infinity;
    const options = { retries: 0, timeoutMs: STATUS_TIMEOUT_MS, signal: this.#lifetime.signal };
    const challenge = await this.#client?.getStatus(options).catch(() => undefined);
    if (challenge?.result) return this.#applyStatus(challenge);
    if (this.#action !== action) return; // The step has changed, and has scheduled its own poll.
    this.#nextPollTime = Date.now() + intervalMs;
    const { step, connection, error } = this.#state;
    if (IDLE_STEPS.includes(step)) {
      if (challenge) this.#applyStatus(challenge);
    } else if (!challenge) {
      this.#setState({ connection: "lost" });
    } else if (step === "loading" || (connection === "lost" && (!error || isTransientError(error)))) {
      this.proceed(); // The service is reachable again.
    }
  }

  /** @param {ChallengeStatus} challenge */
  #applyStatus(challenge) {
    const { purpose, status, result, expires_in: expiresIn } = challenge;
    const retryAfter = purpose === "verify" ? challenge.retry_after : null;
    const secondsLeft = Math.max(0, Math.ceil(expiresIn - LIFT_DURATION_SECONDS));
    // `expires_in` is rounded, so the earliest estimate is kept and the countdown never increases.
    this.#liftDeadline = Math.min(this.#liftDeadline, Date.now() + 1000 * secondsLeft);
    this.#setState({ challenge, retryAt: retryAfter ? Date.now() + 1000 * retryAfter : null });
    this.#updateCountdowns();

    /** @param {string} code */
    const fail = (code) => this.#finish(null, createClientError(code, `The challenge cannot be completed: ${code}.`));
    if (result) this.#finish(result, null);
    else if (status === "cancelled") fail("challenge_cancelled");
    else if (challenge.attempts_left <= 0) fail("attempts_exhausted");
    else if (status !== "pending" || !secondsLeft) fail("challenge_expired");
    else if (purpose === "verify" && challenge.locked) fail("user_locked");
    else if (retryAfter && retryAfter >= secondsLeft) fail("user_must_wait");
  }

  #updateCountdowns() {
    const { step, challenge, retryAt } = this.#state;
    if (!challenge) return;
    const secondsLeft = Math.max(0, Math.ceil((this.#liftDeadline - Date.now()) / 1000));
    if (retryAt && retryAt <= Date.now()) this.#setState({ retryAt: null });
    if (secondsLeft !== this.#state.secondsLeft) this.#setState({ secondsLeft });
    if (!secondsLeft && IDLE_STEPS.includes(step)) {
      this.#finish(null, createClientError("challenge_expired", "The challenge expires before a lift can finish."));
    }
  }

  /**
   * Only the first call has an effect.
   * @param {Verification | Enrolment | null} result @param {FlowState["error"]} error
   */
  #finish(result, error) {
    if (this.#lifetime.signal.aborted) return;
    const decision = result && "decision" in result ? result.decision : null;
    const outcome = !result ? "failed" : !decision ? "enrolled" : decision === "accept" ? "accepted" : "rejected";
    this.#action = undefined;
    this.#recorder?.then((recorder) => recorder.close()).catch(() => {}); // A failed open has released its devices.
    this.#setState({ step: "finished", outcome, error, connection: "ok" });
    this.#lifetime.abort();
  }

  /** @param {Partial<FlowState>} changes */
  #setState(changes) {
    if (this.#state.step === "finished") return;
    this.#state = { ...this.#state, ...changes };
    for (const listener of this.#listeners) listener();
  }
}

/**
 * Whether the request may succeed unchanged. `http_NNN` is from a proxy or a captive portal.
 * @param {EarkeyError} error
 */
const isRecoverable = (error) =>
  isTransientError(error) || error.code.startsWith("http_") || (error.status ?? 0) >= 500;
