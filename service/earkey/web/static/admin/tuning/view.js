// Edits the policy as a draft. The service previews each change, and nothing takes effect until it is saved.
import { html, nothing, render } from "../../vendor/lit-html/lit-html.js";
import { sleep } from "../../client/core/async.js";
import { currentKey, getResource, hasScope, isTransientError } from "../api.js";
import { handleClick, showToast } from "../dialogs.js";
import { formatCount } from "../format.js";
import { renderCard, renderError, renderHeading } from "../widgets.js";
import { listChanges, summarizeChanges } from "./changes.js";
import { Charts } from "./charts.js";
import { renderSettings, renderSliders } from "./controls.js";
import { rebaseDraft, setDraftField } from "./draft.js";
import { createHistory } from "./history.js";
import {
  fetchPreview,
  renderCaveats,
  renderChangedDecisions,
  renderCohortEstimates,
  renderErrorRates,
} from "./preview.js";
import { restoreVersion, saveDraft } from "./saving.js";

const VERSION_POLL_MS = 4000;

// Each tenant's unsaved `{ draft, basePolicy }`, which outlives a visit to another view.
const unsavedDrafts = new Map();

export async function showTuning(root, _params, signal) {
  const view = new TuningView(root, signal);
  await view.load();
  view.pollLiveVersion();
}

class TuningView {
  #root;
  #signal;
  #charts = new Charts();
  #draft;
  #basePolicy; // The live policy as the admin last saw it.
  #livePreview;
  #preview;
  #evidence;
  #history;
  #previewError;
  #externalChange;
  #isPreviewing = false;
  #isSaving = false;

  constructor(root, signal) {
    this.#root = root;
    this.#signal = signal;
    const { draft = {}, basePolicy } = unsavedDrafts.get(currentKey.tenant) ?? {};
    [this.#draft, this.#basePolicy] = [draft, basePolicy];
  }

  /** Fetches the live policy, and rebases the draft onto it. */
  async load() {
    const [livePreview, { evidence }, history] = await Promise.all([
      fetchPreview({}),
      getResource("calibration"),
      createHistory((entry) => this.#restore(entry)),
    ]);
    const { policy } = livePreview;
    if (policy.version < this.#basePolicy?.version) return; // A later load has already finished.
    if (this.#basePolicy && policy.version > this.#basePolicy.version) {
      const changes = summarizeChanges(listChanges(this.#basePolicy, policy));
      this.#externalChange = `Version ${policy.version} was saved elsewhere${changes && ` (${changes})`}.`;
    }
    [this.#livePreview, this.#preview, this.#basePolicy] = [livePreview, livePreview, policy];
    [this.#evidence, this.#history] = [evidence, history];
    await this.#setDraft(rebaseDraft(this.#draft, policy));
  }

  async pollLiveVersion() {
    for (await sleep(VERSION_POLL_MS); !this.#signal.aborted; await sleep(VERSION_POLL_MS)) {
      if (document.hidden) continue;
      try {
        const { version } = await getResource("policy");
        if (version > this.#basePolicy.version && !this.#isSaving) await this.load();
      } catch {
        // The next poll retries, and the service checks the version on save.
      }
    }
  }

  /** A slider fires faster than the service responds, so at most one preview request is in flight. */
  async #setDraft(draft) {
    if (this.#signal.aborted) return;
    this.#draft = draft;
    if (this.#changeCount) unsavedDrafts.set(currentKey.tenant, { draft, basePolicy: this.#basePolicy });
    else unsavedDrafts.delete(currentKey.tenant);
    if (this.#isPreviewing) return this.#update();
    this.#isPreviewing = true;
    this.#update();
    while (this.#isPreviewing) {
      const previewedDraft = this.#draft;
      try {
        this.#preview = this.#changeCount ? await fetchPreview(previewedDraft) : this.#livePreview;
        this.#previewError = undefined;
      } catch (error) {
        this.#previewError = error;
      }
      this.#isPreviewing = previewedDraft !== this.#draft;
      this.#update();
      if (this.#root.isConnected) this.#charts.draw(this.#preview, this.#evidence);
    }
  }

  get #changeCount() {
    return Object.keys(this.#draft).length;
  }

  #save() {
    return this.#submit(
      async () => {
        const policy = await saveDraft(this.#draft, this.#livePreview);
        if (policy) this.#draft = {};
        return policy;
      },
      ({ version }) => `Saved as version ${version}. It applies from the next attempt.`,
    );
  }

  #restore(entry) {
    return this.#submit(
      () => restoreVersion(entry, this.#livePreview),
      ({ version }) => `Version ${entry.version} is restored, as version ${version}.`,
    );
  }

  async #submit(send, describeSuccess) {
    this.#isSaving = true;
    try {
      const policy = await send();
      if (!policy) return;
      [this.#basePolicy, this.#externalChange] = [policy, undefined];
      unsavedDrafts.delete(currentKey.tenant);
      showToast(describeSuccess(policy));
      await this.load();
    } catch (error) {
      if (error.code === "policy_conflict") await this.load();
      throw error;
    } finally {
      this.#isSaving = false;
    }
  }

  #renderHeader() {
    const { passable } = this.#preview.expected;
    const isInvalid = this.#previewError && !isTransientError(this.#previewError);
    const status = `Version ${this.#livePreview.policy.version} is live`;
    const actions = html`
      <span class="muted"
        >${status}${this.#changeCount ? ` · ${formatCount(this.#changeCount, "unsaved change")}` : ""}</span
      >
      <button ?disabled=${!this.#changeCount} @click=${() => this.#setDraft({})}>Discard</button>
      <button
        class="primary"
        ?hidden=${!hasScope("admin")}
        ?disabled=${!this.#changeCount || this.#isPreviewing || isInvalid || !passable}
        @click=${handleClick(() => this.#save())}
      >
        Save
      </button>
    `;
    const dismissNotice = () => {
      this.#externalChange = undefined;
      this.#update();
    };
    const notice = html`
      <p class="notice warn" role="status">
        ${this.#externalChange}
        ${this.#changeCount ? "Your unsaved changes are kept, and now apply to that version." : ""}
        <button class="link" @click=${dismissNotice}>Dismiss</button>
      </p>
    `;
    return html`
      <div class="sticky">
        ${renderHeading("Tuning", "Preview the effect of a change before you save it.", actions)}
        ${this.#externalChange ? notice : nothing} ${this.#previewError ? renderError(this.#previewError) : nothing}
        ${passable ? nothing : renderError({ problem: { code: "impassable_policy" } })}
      </div>
    `;
  }

  #update() {
    const preview = this.#preview;
    const livePolicy = this.#livePreview.policy;
    const setField = (field, value) => this.#setDraft(setDraftField(this.#draft, livePolicy, field, value));
    // Only the derived fields come from the preview, which may be of an earlier draft.
    const { target_fmr, threshold, pinned } = preview.policy;
    const policy = { ...livePolicy, target_fmr, threshold, pinned, ...this.#draft };
    render(
      html`
        ${this.#renderHeader()} ${renderErrorRates(preview, this.#livePreview)}
        <div class="tuning" aria-busy=${this.#isPreviewing}>
          ${renderCard("Decision", renderSliders(policy, preview.expected, this.#evidence, setField))}
          <div class="stack">${this.#charts.renderCards(preview.expected)}</div>
        </div>
        <div class="pair">
          <div class="stack">${renderChangedDecisions(preview)} ${renderCohortEstimates(preview)}</div>
          ${renderCaveats(preview)}
        </div>
        ${renderSettings(policy, setField)} ${renderCard("History", this.#history)}
      `,
      this.#root,
    );
  }
}
