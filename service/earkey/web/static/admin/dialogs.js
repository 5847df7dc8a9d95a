// Modal dialogs and toasts.
import { html, nothing, render } from "../vendor/lit-html/lit-html.js";
import { describeError } from "./errors.js";
import { renderError, renderMessage } from "./widgets.js";

const TOAST_MS = 6000;
let toastTimer;

export function showToast(text, tone = "good") {
  const region = document.querySelector("#toast");
  render(html`<p class="notice ${tone}">${renderMessage(text)}</p>`, region);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => render(nothing, region), TOAST_MS);
}

/** A `click` listener that ignores further clicks while `action` runs, and shows its error in a toast. */
export const handleClick =
  (action) =>
  async ({ currentTarget: button }) => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    try {
      await action();
    } catch (error) {
      showToast(describeError(error), "bad");
    } finally {
      button.ariaBusy = null;
    }
  };

/** Closes the dialogs that the user could cancel. */
export function dismissDialogs() {
  for (const dialog of document.querySelectorAll("dialog:not([closedby=none])")) dialog.close();
}

addEventListener("beforeunload", (event) => {
  if (document.querySelector("dialog[closedby=none]")) event.preventDefault();
});

/**
 * Resolves with the result of `action(formData)` (true if it has none), or with undefined if the user cancels.
 * If `action` throws, the dialog shows the error and stays open. It cannot be closed while `action` runs.
 */
export function openDialog({ title, body, submitLabel, action, isDestructive = false, isCancelable = true }) {
  const dialog = Object.assign(document.createElement("dialog"), { ariaLabel: title });
  const { promise, resolve } = Promise.withResolvers();
  let isBusy = false;
  let result;

  async function submit(event) {
    event.preventDefault();
    if (isBusy) return;
    const formData = new FormData(event.target);
    isBusy = true;
    update();
    try {
      result = (await action(formData)) ?? true;
      finish();
    } catch (error) {
      isBusy = false;
      update(error);
    }
  }

  function finish() {
    dialog.close();
    dialog.remove();
    resolve(result);
  }

  const canCancel = () => isCancelable && !isBusy;

  function update(error) {
    dialog.setAttribute("closedby", canCancel() ? "closerequest" : "none");
    const cancelButton = html`<button type="button" ?disabled=${isBusy} @click=${finish}>Cancel</button>`;
    render(
      html`
        <form @submit=${submit}>
          <h2>${title}</h2>
          ${body} ${error ? renderError(error) : nothing}
          <div class="actions">
            ${isCancelable ? cancelButton : nothing}
            <button class="primary ${isDestructive ? "danger" : ""}" ?disabled=${isBusy}>${submitLabel}</button>
          </div>
        </form>
      `,
      dialog,
    );
  }

  // The second click of a double-click lands on whichever control the first one brought up.
  function ignoreRepeatedClick(event) {
    if (event.detail < 2 || !event.target.closest("button, .check")) return;
    event.preventDefault();
    event.stopPropagation();
  }

  dialog.addEventListener("click", ignoreRepeatedClick, { capture: true });
  // A browser without `closedby` closes a modal dialog on Escape regardless.
  dialog.addEventListener("close", () => (dialog.isConnected && !canCancel() ? dialog.showModal() : finish()));
  update();
  document.body.append(dialog);
  dialog.showModal();
  return promise;
}

export function renderCopyButton(label, text) {
  const copy = handleClick(async () => {
    if (!navigator.clipboard) throw new Error("Copying requires HTTPS. Select the text instead.");
    await navigator.clipboard.writeText(text);
    showToast("Copied.");
  });
  return html`<button type="button" @click=${copy}>${label}</button>`;
}
