// The console's entry point: sign-in, the menu and the router.
import { html, render } from "../vendor/lit-html/lit-html.js";
import { currentKey, getStoredKey, hasScope, signIn, signOut } from "./api.js";
import { dismissDialogs } from "./dialogs.js";
import { buildHref, parseRoute, reloadView } from "./navigation.js";
import { showAudit } from "./views/audit.js";
import { showChallenge } from "./views/challenge.js";
import { showKeys } from "./views/keys.js";
import { showOverview } from "./views/overview.js";
import { renderSignIn } from "./views/sign-in.js";
import { showUser } from "./views/user.js";
import { showUsers } from "./views/users.js";
import { showVerification } from "./views/verification.js";
import { showVerifications } from "./views/verifications.js";
import { renderEmptyState, renderError, renderHeading, renderName, SPINNER } from "./widgets.js";

// Loaded on demand, because it brings Chart.js, which is larger than the rest of the console.
const showTuning = async (...args) => (await import("./tuning/view.js")).showTuning(...args);

// `show` is `async (root, params, signal)`; `signal` aborts when the user leaves the view.
// A view requires one of its `scopes`. One with a `parent` has no menu entry.
const VIEWS = new Map(
  Object.entries({
    overview: { title: "Overview", show: showOverview, scopes: ["read"] },
    tuning: { title: "Tuning", show: showTuning, scopes: ["read"] },
    verifications: { title: "Verifications", show: showVerifications, scopes: ["read"] },
    verification: { title: "Verification", show: showVerification, scopes: ["read"], parent: "verifications" },
    users: { title: "Users", show: showUsers, scopes: ["read", "users"] },
    user: { title: "User", show: showUser, scopes: ["read", "users"], parent: "users" },
    try: { title: "Try it", show: showChallenge, scopes: ["enroll", "verify"] },
    keys: { title: "Keys", show: showKeys, scopes: ["admin"] },
    audit: { title: "Audit", show: showAudit, scopes: ["admin"] },
  }),
);

const app = document.querySelector("#app");
let viewController;

const listMenuViews = () => [...VIEWS].filter(([, { parent, scopes }]) => !parent && hasScope(...scopes));

const renderShell = (activeView, root) => html`
  <div class="shell">
    <aside>
      <div class="brand"><img src="static/icon.svg" alt="" width="28" height="28" /> Earkey</div>
      <nav aria-label="Views">
        ${listMenuViews().map(
          ([name, { title }]) =>
            html`<a href=${buildHref(name)} aria-current=${name === activeView ? "page" : "false"}>${title}</a>`,
        )}
        <a href="docs" target="_blank">API reference</a>
      </nav>
      <div class="account">
        <div>
          ${renderName(currentKey.tenant)}<small><bdi>${currentKey.name}</bdi></small>
        </div>
        <button @click=${signOut}>Sign out</button>
      </div>
    </aside>
    ${root}
  </div>
`;

function showSignIn(error) {
  viewController?.abort();
  dismissDialogs();
  render(renderSignIn(startSession, error), app);
}

async function startSession(key) {
  try {
    await signIn(key);
  } catch (error) {
    return showSignIn(error);
  }
  return showCurrentView();
}

/** Each visit renders into a new element, so that a late response for an earlier view changes nothing visible. */
async function showCurrentView() {
  viewController?.abort();
  viewController = new AbortController();
  const route = parseRoute();
  const name = route.view || (listMenuViews()[0]?.[0] ?? "overview");
  const { title = "Not found", show, scopes, parent = name } = VIEWS.get(name) ?? {};
  const root = document.createElement("main");
  document.title = `${title} · Earkey`;
  render(SPINNER, root);
  render(renderShell(parent, root), app);
  try {
    if (!show) {
      render(
        html`${renderHeading(title)}${renderEmptyState("There is no such view", "Choose one in the menu.")}`,
        root,
      );
    } else if (hasScope(...scopes)) {
      await show(root, route.params, viewController.signal);
    } else {
      throw new Error(`This view requires a key with the scope ${scopes.join(" or ")}.`);
    }
  } catch (error) {
    const retryButton = html`<button @click=${reloadView}>Try again</button>`;
    render(html`${renderHeading(title, "", retryButton)}${renderError(error)}`, root);
  }
  root.querySelector("h1").focus();
}

function handleRouteChange() {
  dismissDialogs();
  // `earkey demo` prints links with the key in the fragment, which is not sent to servers. Remove it from the history.
  const linkedKey = /^#key=(.+)/.exec(location.hash)?.[1];
  if (linkedKey) history.replaceState(null, "", location.pathname);
  const key = linkedKey ?? getStoredKey();
  if (!key) return showSignIn();
  return currentKey && !linkedKey ? showCurrentView() : startSession(key);
}

addEventListener("hashchange", handleRouteChange);
addEventListener("unauthenticated", ({ detail: error }) => showSignIn(error));
handleRouteChange();
