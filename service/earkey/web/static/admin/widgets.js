// Templates that several views share. lit-html inserts every value as text, never as markup.
import { html, nothing } from "../vendor/lit-html/lit-html.js";
import { describeError } from "./errors.js";
import { formatDateTime } from "./format.js";
import { buildHref } from "./navigation.js";

export const SPINNER = html`<div class="spinner" role="progressbar" aria-label="Loading"></div>`;

export const renderHeading = (title, subtitle, actions = nothing) => html`
  <header class="heading">
    <div>
      <h1 tabindex="-1">${title}</h1>
      <p class="muted">${subtitle}</p>
    </div>
    <div class="actions">${actions}</div>
  </header>
`;

export const renderCard = (title, content, action = nothing) => html`
  <section class="card" aria-label=${title}>
    <header>
      <h2>${title}</h2>
      ${action}
    </header>
    ${content}
  </section>
`;

export const renderTile = (label, value, note = nothing) => html`
  <div class="card tile" role="group" aria-label=${label}>
    <span>${label}</span><strong>${value}</strong><small>${note}</small>
  </div>
`;

export const renderBadge = (text, tone = "") => html`<span class="badge ${tone}">${text}</span>`;
export const renderDecision = (decision) =>
  decision === "accept" ? renderBadge("Accepted", "good") : renderBadge("Rejected", "bad");
export const renderTime = (iso) => html`<time datetime=${iso} title=${iso}>${formatDateTime(iso)}</time>`;
export const renderName = (name) => html`<strong><bdi>${name}</bdi></strong>`;
export const renderUserLink = (id) => (id ? html`<a href=${buildHref("user", { id })}><bdi>${id}</bdi></a>` : "–");
export const renderEmptyState = (title, text) =>
  html`<div class="empty">
    <strong>${title}</strong>
    <p class="muted">${text}</p>
  </div>`;

export const renderProperties = (properties) => html`
  <dl class="properties">
    ${Object.entries(properties).map(
      ([name, value]) =>
        html`<div>
          <dt>${name}</dt>
          <dd>${value}</dd>
        </div>`,
    )}
  </dl>
`;

/** Renders the spans between backticks as code. */
export const renderMessage = (text) =>
  text.split("`").map((span, index) => (index % 2 ? html`<code>${span}</code>` : span));

export const renderError = (error) => html`
  <p class="notice bad" role="alert">
    ${renderMessage(describeError(error))}
    ${error.status >= 500 && error.problem.request_id ? html`<small>Request ${error.problem.request_id}</small>` : nothing}
  </p>
`;

/** `columns` maps each title to a function that renders an item's cell. On a narrow screen each row is a block. */
export function renderTable(columns, items) {
  const renderRow = (item) =>
    html`<tr>
      ${Object.entries(columns).map(([title, renderCell]) => html`<td data-title=${title}><div>${renderCell(item)}</div></td>`)}
    </tr>`;
  return html`
    <table>
      <thead>
        <tr>
          ${Object.keys(columns).map((title) => html`<th scope="col">${title}</th>`)}
        </tr>
      </thead>
      <tbody>
        ${items.map(renderRow)}
      </tbody>
    </table>
  `;
}
