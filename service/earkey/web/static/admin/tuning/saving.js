// Saves a draft or restores a version, after the admin has confirmed its risks.
import { html } from "../../vendor/lit-html/lit-html.js";
import { callApi } from "../api.js";
import { openDialog } from "../dialogs.js";
import { describeError } from "../errors.js";
import { listChanges, renderChanges, toDraft } from "./changes.js";
import { fetchPreview } from "./preview.js";
import { listConfirmableRisks, listRejectionRisks } from "./warnings.js";

/** Resolves with the new policy, or undefined if cancelled. Throws `policy_conflict` if `livePreview` is outdated. */
export async function saveDraft(draft, livePreview) {
  const request = { method: "PATCH", path: "policy", body: draft };
  const preview = await fetchPreview(draft);
  const changes = listChanges(livePreview.policy, preview.policy);
  return submitChange(request, preview, livePreview, {
    title: "Save this policy?",
    submitLabel: "Save anyway",
    changes,
  });
}

/** As `saveDraft`, but it always lists the changes first. */
export async function restoreVersion({ version, policy }, livePreview) {
  const request = { method: "POST", path: "policy/restore", body: { version } };
  const changes = listChanges(livePreview.policy, policy);
  const dialog = { title: `Restore version ${version}?`, submitLabel: "Restore", changes, alwaysConfirm: true };
  return submitChange(request, await fetchPreview(toDraft(changes)), livePreview, dialog);
}

async function submitChange({ method, path, body }, preview, livePreview, { changes, alwaysConfirm, ...dialog }) {
  async function confirmAndSend(risks, confirm) {
    // These two errors are handled outside the dialog.
    const send = () =>
      callApi(method, path, { body: { ...body, confirm, expected_version: livePreview.policy.version } }).catch(
        (error) => (["policy_conflict", "confirmation_required"].includes(error.code) ? error : Promise.reject(error)),
      );
    const content = html`
      ${changes.length ? renderChanges(changes) : html`<p>It is identical to the live policy.</p>`}
      ${risks.map((risk) => html`<p class="notice warn">${risk}</p>`)}
    `;
    const result = await (alwaysConfirm || risks.length
      ? openDialog({ ...dialog, body: content, isDestructive: risks.length > 0, action: send })
      : send());
    if (result?.code === "confirmation_required" && !confirm)
      return confirmAndSend([...risks, describeError(result)], true);
    if (result instanceof Error) throw result;
    return result;
  }

  const confirmableRisks = listConfirmableRisks(preview, livePreview);
  return confirmAndSend(
    [...confirmableRisks, ...listRejectionRisks(preview, livePreview)],
    confirmableRisks.length > 0,
  );
}
