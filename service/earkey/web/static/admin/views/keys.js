import { html, nothing, render } from "../../vendor/lit-html/lit-html.js";
import { callApi, currentKey, getResource, hasScope, replaceCurrentKey } from "../api.js";
import { handleClick, openDialog, renderCopyButton } from "../dialogs.js";
import { formatInteger } from "../format.js";
import { omitEmptyValues, parseDate, parseNumber, renderCheckbox, renderInput, renderSelect } from "../forms.js";
import { reloadView } from "../navigation.js";
import { renderBadge, renderHeading, renderName, renderTable, renderTime } from "../widgets.js";

const SCOPES = {
  enroll: "Enroll users",
  verify: "Verify users",
  read: "Read users, decisions and the policy",
  users: "Read, unlock and erase users and their samples",
  admin: "Change the policy and keys; includes read and users",
  export: "Download users' samples",
};
const DEFAULT_SCOPES = ["enroll", "verify"];
const GRACE_PERIODS = {
  0: "Immediately",
  900: "In 15 minutes",
  3600: "In 1 hour",
  86400: "In 24 hours",
  604800: "In 7 days",
};

const isCurrent = (key) => key.id === currentKey.id;
const isActive = (key) => !key.revoked_at && !(key.expires_at && new Date(key.expires_at) <= Date.now());
const renderWarning = (text) => html`<p class="notice warn">${text}</p>`;
const renderExpiryInput = (hint, label) => renderInput("expires_at", { label, type: "date", hint });

const COLUMNS = {
  Name: (key) => html`<bdi>${key.name}</bdi> ${isCurrent(key) ? renderBadge("This session") : nothing}`,
  Key: ({ prefix }) => html`<code class="nowrap">${prefix}…</code>`,
  Scopes: ({ scopes }) => scopes.join(", "),
  "Requests a minute": ({ rate_limit }) => formatInteger(rate_limit),
  Created: ({ created_at }) => renderTime(created_at),
  Expires: ({ expires_at }) => (expires_at ? renderTime(expires_at) : "–"),
  Actions: (key) =>
    isActive(key)
      ? html`<div class="actions nowrap">
          <button class="small" ?hidden=${!key.scopes.every((scope) => hasScope(scope))} @click=${() => rotateKey(key)}>
            Rotate
          </button>
          <button class="small danger" @click=${handleClick(() => revokeKey(key))}>Revoke</button>
        </div>`
      : renderBadge(key.revoked_at ? "Revoked" : "Expired"),
};

export async function showKeys(root) {
  const { items } = await getResource("keys");
  const createButton = html`<button class="primary" @click=${createKey}>New key</button>`;
  render(
    html`
      ${renderHeading("Keys", "For your backend and your staff. A phone gets a challenge token, never a key.", createButton)}
      <div class="card">
        ${renderTable(
          COLUMNS,
          items.toSorted((a, b) => isActive(b) - isActive(a)),
        )}
      </div>
    `,
    root,
  );
}

async function createKey() {
  const checkboxes = Object.entries(SCOPES).map(([scope, hint]) =>
    renderCheckbox("scopes", {
      label: scope,
      hint,
      value: scope,
      checked: DEFAULT_SCOPES.includes(scope) && hasScope(scope),
      disabled: !hasScope(scope),
    }),
  );
  const issued = await openDialog({
    title: "New key",
    body: html`
      ${renderInput("name", { required: true })}
      <fieldset>
        <legend>Scopes</legend>
        ${checkboxes}
      </fieldset>
      <div class="pair">
        ${renderExpiryInput("Optional. The key works until the end of that day.")}
        ${renderInput("rate_limit", { inputMode: "numeric", hint: "Optional." })}
      </div>
    `,
    submitLabel: "Create key",
    action(form) {
      const body = omitEmptyValues({
        name: form.get("name"),
        scopes: form.getAll("scopes"),
        expires_at: parseDate(form.get("expires_at"), 1),
        rate_limit: parseNumber(form.get("rate_limit")),
      });
      return callApi("POST", "keys", { body });
    },
  });
  if (issued) await showSecret(issued);
}

async function rotateKey(key) {
  const issued = await openDialog({
    title: "Rotate this key?",
    body: html`
      <p>You get a new key with the same name and scopes as ${renderName(key.name)}.</p>
      ${renderSelect("grace_seconds", GRACE_PERIODS, {
        label: "The old key stops working",
        value: "0",
        hint: "Its open challenges stop with it. Choose Immediately if the key has leaked.",
      })}
      ${renderExpiryInput("Optional. By default, the new key has the old key's expiry.", "Expiry date of the new key")}
    `,
    submitLabel: "Rotate key",
    action(form) {
      const body = omitEmptyValues({
        grace_seconds: Number(form.get("grace_seconds")),
        expires_at: parseDate(form.get("expires_at"), 1),
      });
      return callApi("POST", `keys/${key.id}/rotate`, { body });
    },
  });
  if (!issued) return;
  if (isCurrent(key)) replaceCurrentKey(issued);
  await showSecret(issued);
}

/** Reads the keys again, because another admin may have revoked one since the page loaded. */
async function renderRevocationWarning(key) {
  const { items } = await getResource("keys");
  const otherAdminKeys = items.filter(
    (other) => other.id !== key.id && other.scopes.includes("admin") && isActive(other),
  );
  const remedy = html`only <code>earkey key create</code> on the server can create another.`;
  if (key.scopes.includes("admin") && !otherAdminKeys.length) {
    return renderWarning(
      html`This is the last admin key. Without it, nobody can manage keys or the policy, and ${remedy}`,
    );
  }
  if (key.scopes.includes("admin") && otherAdminKeys.every((other) => other.expires_at)) {
    return renderWarning(html`Every other admin key has an expiry date. After the last one expires, ${remedy}`);
  }
  return isCurrent(key)
    ? renderWarning("You are signed in with this key, and will need another to sign in again.")
    : nothing;
}

async function revokeKey(key) {
  const isRevoked = await openDialog({
    title: "Revoke this key?",
    body: html`
      <p>${renderName(key.name)} and its open challenges stop working immediately.</p>
      ${await renderRevocationWarning(key)}
    `,
    submitLabel: "Revoke key",
    isDestructive: true,
    action: () => callApi("DELETE", `keys/${key.id}`),
  });
  if (isRevoked) reloadView();
}

async function showSecret({ api_key }) {
  await openDialog({
    title: "Your new key",
    body: html`
      <p>This is the only time that it is shown.</p>
      <div class="secret"><code>${api_key}</code>${renderCopyButton("Copy", api_key)}</div>
      <label class="check"><input type="checkbox" required /><span>I have stored this key</span></label>
    `,
    submitLabel: "Done",
    isCancelable: false,
    action() {},
  });
  reloadView();
}
