// Renders the flow's current screen. All text comes from the client's locales.
import { describeScreen } from "../client/index.js";
import { html, nothing, render } from "../vendor/lit-html/lit-html.js";

const ICON_PATHS = { good: "M4 13l5 5L20 7", bad: "M6 6l12 12M18 6L6 18", warn: "M12 4v10M12 19.5v.1" };
// The text for these codes asks the user to open the link somewhere else.
const COPY_LINK_CODES = [
  "unsupported_browser",
  "camera_denied",
  "motion_unavailable",
  "device_key_missing",
  "key_store_unavailable",
];

/** Returns the function that renders `flow`'s current state. */
export function createView(flow, messages) {
  const root = document.documentElement;
  let hasConsented = false;
  let isLinkCopied = false;
  let previousTitle;

  root.lang = messages.language;
  document.querySelector("video").ariaLabel = messages.cameraPreview;

  function onConsentChange(event) {
    hasConsented = event.target.checked;
    renderScreen();
  }

  async function copyLink() {
    document.querySelector(".copy input").select(); // Leaves a manual copy possible where a WebView denies the API.
    isLinkCopied = await navigator.clipboard?.writeText(location.href).then(
      () => true,
      () => false,
    );
    renderScreen();
  }

  const renderCopyLink = () => html`
    <div class="copy">
      <input readonly aria-label=${messages.copyLink} .value=${location.href} />
      <button @click=${copyLink}>${isLinkCopied ? messages.linkCopied : messages.copyLink}</button>
    </div>
  `;

  function renderControls({ consent, action, returnLink, footnote }, { step }) {
    const isDisabled = Boolean(consent) && !hasConsented;
    const linkClass = step === "finished" ? "button primary" : "";
    return html`
      ${renderIf(consent, () => html`<label><input type="checkbox" .checked=${hasConsented} @change=${onConsentChange} /><span>${consent}</span></label>`)}
      ${renderIf(action, () => html`<button class="primary" ?disabled=${isDisabled} @click=${flow.proceed}>${action}</button>`)}
      <div class="footer">
        ${renderIf(returnLink, () => html`<a class=${linkClass} href=${returnLink.url}>${returnLink.label}</a>`)}
        ${renderIf(footnote, () => html`<small role=${step === "finished" ? nothing : "timer"}>${footnote}</small>`)}
      </div>
    `;
  }

  function renderScreen() {
    const state = flow.getState();
    const screen = describeScreen(state, messages);
    const { title, body, description, notice, instructions, icon } = screen;
    const showsIllustration = screen.action && !icon && !notice;
    root.dataset.step = state.step;
    root.classList.toggle("camera-on", screen.showsCamera);
    render(renderHeader(screen), document.querySelector("header"));
    render(
      html`
        <section class="content">
          ${renderIcon(icon)} ${renderIf(state.step === "ready" && state.liftCount > 1, () => renderProgress(state))}
          <h1 tabindex="-1">${title}</h1>
          ${renderIf(description, () => html`<p class="description" dir="auto">${description}</p>`)}
          ${renderIf(body, () => html`<p class="muted">${body}</p>`)}
          ${renderIf(notice, () => html`<p class="notice warn" role="alert">${notice}</p>`)}
          ${renderIf(
            instructions.length,
            () =>
              html`<ol>
                ${instructions.map((text) => html`<li>${text}</li>`)}
              </ol>`,
          )}
          ${renderIf(COPY_LINK_CODES.includes(state.error?.code), renderCopyLink)}
        </section>
        ${renderIf(showsIllustration, () => renderIllustration(messages.illustration))}
        <section class="controls">${renderControls(screen, state)}</section>
      `,
      document.querySelector("main"),
    );
    if (title === previousTitle) return;
    document.title = previousTitle = title;
    scrollTo(0, 0);
    document.querySelector("h1").focus({ preventScroll: true }); // A screen reader announces the new screen.
  }

  return renderScreen;
}

const renderIf = (condition, createTemplate) => (condition ? createTemplate() : nothing);

const renderHeader = ({ displayName }) =>
  html`<img src="static/icon.svg" alt="" width="24" height="24" /><bdi>${displayName ?? "Earkey"}</bdi>`;

function renderIcon(icon) {
  if (icon === "spinner") return html`<div class="spinner"></div>`;
  if (!icon) return nothing;
  return html`<svg class="icon ${icon}" viewBox="0 0 24 24" aria-hidden="true"><path d=${ICON_PATHS[icon]} /></svg>`;
}

function renderProgress({ liftIndex, liftCount }) {
  const getClass = (index) => (index < liftIndex ? "done" : index === liftIndex ? "current" : "");
  const segments = Array.from({ length: liftCount }, (_, index) => html`<span class=${getClass(index)}></span>`);
  return html`<div class="progress" aria-hidden="true">${segments}</div>`;
}

const renderIllustration = (label) => html`
  <svg class="illustration" viewBox="0 0 220 150" role="img" aria-label=${label}>
    <path d="M62 52c0-25 13-38 30-38s30 13 30 38c0 24-13 42-30 42S62 76 62 52z" />
    <path d="M122 47c9-5 9 17-2 19M62 47c-9-5-9 17 2 19M79 90v12c0 12-47 6-47 42M105 90v12c0 12 47 6 47 42" />
    <path class="field-of-view" d="M170 46L128 36v42z" />
    <rect class="phone" x="169" y="38" width="9" height="48" rx="4" />
    <path class="trajectory" d="M176 142q18-22 4-46" />
  </svg>
`;
