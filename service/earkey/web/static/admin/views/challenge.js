// The Try it view acts as a tenant's backend: it creates a challenge, shows its link, and reads the outcome.
import { html, nothing, render } from "../../vendor/lit-html/lit-html.js";
import { renderSVG } from "../../vendor/uqr/uqr.js";
import { sleep } from "../../client/core/async.js";
import { callApi, hasScope, isTransientError } from "../api.js";
import { handleClick, renderCopyButton } from "../dialogs.js";
import { explainDecision } from "../explain.js";
import { formatCount } from "../format.js";
import {
  renderCard,
  renderEmptyState,
  renderError,
  renderHeading,
  renderProperties,
  renderTime,
  renderUserLink,
  SPINNER,
} from "../widgets.js";
import { buildChallengeRequest, listTasks, renderChallengeForm } from "./challenge-form.js";
import { renderScoreTiles } from "./verification.js";
import { renderLiveness, renderOutcome } from "./verifications.js";

const LONG_POLL_SECONDS = 20;
const MIN_POLL_INTERVAL_MS = 1000;

export function showChallenge(root, params, viewSignal) {
  const tasks = Object.keys(listTasks());
  let values = { ...params, task: tasks.includes(params.task) ? params.task : tasks[0] };
  let status = renderEmptyState(
    "No link yet",
    "Create one, and scan its QR code with a phone. The outcome appears here.",
  );
  let scores = nothing;
  let pollController;
  let pendingId;

  function setStatus(template, scoreTiles = nothing) {
    [status, scores] = [template, scoreTiles];
    update();
  }

  function setValue(name, value) {
    values = { ...values, [name]: value };
    update();
  }

  async function startChallenge(submitted) {
    pollController?.abort();
    pollController = new AbortController();
    const signal = AbortSignal.any([viewSignal, pollController.signal]);
    // Nothing will read the outcome of the link that this one replaces. If cancellation fails, that link expires.
    if (pendingId) cancelChallenge(pendingId).catch(() => {});
    pendingId = undefined;
    setStatus(SPINNER);
    try {
      const issued = await callApi("POST", "challenges", { body: buildChallengeRequest(submitted), signal });
      pendingId = issued.id;
      const challenge = await pollChallenge(issued.id, signal, (isReconnecting) =>
        setStatus(renderLink(issued, isReconnecting)),
      );
      pendingId = undefined;
      showOutcome(challenge, submitted);
    } catch (error) {
      if (!signal.aborted) setStatus(renderError(error));
    }
  }

  function showOutcome({ status, purpose, result }, submitted) {
    const renderNextButton = (label, task) => {
      const start = () => startChallenge((values = { ...submitted, task }));
      return html`<button class="primary" ?hidden=${task === "verify" && !hasScope("verify")} @click=${start}>
        ${label}
      </button>`;
    };
    if (status !== "completed") {
      const explanation =
        status === "cancelled"
          ? renderEmptyState("The link was cancelled", "It no longer works.")
          : renderEmptyState("The link has expired", "Its time ran out, or three attempts were unusable.");
      return setStatus(html`${explanation}${renderNextButton("New link", submitted.task)}`);
    }
    const checks = renderProperties({
      Profile: html`<bdi>${result.profile}</bdi>`,
      Device: result.device_bound ? "Bound" : "Not bound",
      Liveness: renderLiveness(result.liveness),
    });
    if (purpose === "enroll") {
      const counts = `${formatCount(result.ears, "ear")} and ${formatCount(result.gestures, "gesture")}`;
      const summary = renderEmptyState("Enrolled", html`${renderUserLink(result.user_id)} has ${counts}.`);
      return setStatus(html`${summary}${checks}${renderNextButton("Verify now", "verify")}`);
    }
    const summary = html`<p>${renderOutcome(result)}</p>
      <p>${explainDecision(result).join(" ")}</p>`;
    setStatus(html`${summary}${checks}${renderNextButton("Verify again", "verify")}`, renderScoreTiles(result));
  }

  function update() {
    render(
      html`
        ${renderHeading("Try it", "Enroll or verify someone from a phone, without an app of your own.")}
        <div class="pair">
          ${renderCard(
            "Challenge",
            renderChallengeForm(values, setValue, () => startChallenge(values)),
          )}
          ${renderCard("Phone", html`<div class="phone" aria-live="polite">${status}</div>`)}
        </div>
        ${scores}
      `,
      root,
    );
  }

  update();
}

const cancelChallenge = (id) => callApi("DELETE", `challenges/${id}`);

/** Resolves when the challenge is no longer pending. Retries transient errors, and reports them to `onPoll`. */
async function pollChallenge(id, signal, onPoll) {
  for (let isReconnecting = false; ;) {
    signal.throwIfAborted();
    onPoll(isReconnecting);
    const minInterval = sleep(MIN_POLL_INTERVAL_MS);
    try {
      const query = { wait: isReconnecting ? 0 : LONG_POLL_SECONDS };
      const challenge = await callApi("GET", `challenges/${id}`, { query, signal });
      if (challenge.status !== "pending") return challenge;
      isReconnecting = false;
    } catch (error) {
      if (!isTransientError(error)) throw error;
      isReconnecting = true;
    }
    await minInterval;
  }
}

function renderLink({ id, capture_url, expires_at }, isReconnecting) {
  const qrCode = `data:image/svg+xml,${encodeURIComponent(renderSVG(capture_url, { border: 3 }))}`;
  const { protocol, hostname } = new URL(capture_url);
  const isUnreachable = protocol !== "https:" || /^(localhost|127\.|\[::1\])/.test(hostname);
  const reachabilityWarning = html`
    <p class="notice warn">
      A phone needs HTTPS, and an address that it can reach. Run <code>earkey demo --phone</code>, or serve Earkey over
      HTTPS and set <code>EARKEY_PUBLIC_URL</code>.
    </p>
  `;
  return html`
    <img src=${qrCode} alt="QR code of the capture link" width="220" height="220" />
    <p class="muted">
      ${isReconnecting ? "Reconnecting to the service." : "Waiting for the phone."} The link works once, until
      ${renderTime(expires_at)}.
    </p>
    <div class="actions">
      <a class="button" href=${capture_url} target="_blank" rel="noreferrer">Open here</a>
      ${renderCopyButton("Copy link", capture_url)}
      <button class="danger" @click=${handleClick(() => cancelChallenge(id))}>Cancel link</button>
    </div>
    ${isUnreachable ? reachabilityWarning : nothing}
  `;
}
