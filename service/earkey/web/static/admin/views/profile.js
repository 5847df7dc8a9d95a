// One profile on a user's page.
import { html, nothing } from "../../vendor/lit-html/lit-html.js";
import { hasScope } from "../api.js";
import { handleClick } from "../dialogs.js";
import { formatCount } from "../format.js";
import { buildHref } from "../navigation.js";
import { renderBadge, renderCard, renderProperties, renderTable, renderTime } from "../widgets.js";
import { eraseAdaptedSamples, eraseProfile, eraseSample } from "./erasure.js";

const DISPLAYED_KEY_ID_LENGTH = 12;

export function renderProfileCard({ user_id, profiles }, profile) {
  const { name, consent, consented_at, has_gyroscope, samples, device_key_id } = profile;
  const countSamples = (trait) => formatCount(samples.filter((sample) => sample.trait === trait).length, trait);
  const device = device_key_id
    ? html`${renderBadge("Bound", "good")}
        <code title=${device_key_id}>${device_key_id.slice(0, DISPLAYED_KEY_ID_LENGTH)}</code>`
    : "Not bound";
  const properties = renderProperties({
    Samples: `${countSamples("ear")}, ${countSamples("gesture")}`,
    Device: device,
    Gyroscope: has_gyroscope ? "Yes" : "No",
    Consent: html`<bdi>${consent}</bdi>, ${renderTime(consented_at)}`,
  });
  const getChallengeHref = (task, options) => buildHref("try", { user_id, profile: name, task, ...options });
  const actions = html`
    <div class="actions" ?hidden=${!hasScope("enroll")}>
      <a class="button small" href=${getChallengeHref("add")}>Add samples</a>
      <a class="button small" href=${getChallengeHref("replace", { bind_device: device_key_id && "on" })}>
        ${device_key_id ? "Move to a new phone" : "Replace enrollment"}
      </a>
    </div>
  `;
  const eraseButton = html`<button class="danger" @click=${handleClick(() => eraseProfile(user_id, name))}>
    Erase profile
  </button>`;
  return renderCard(
    `Profile: ${name}`,
    html`${properties} ${renderRemovableSamples(user_id, samples)} ${actions}`,
    profiles.length > 1 && hasScope("users") ? eraseButton : nothing,
  );
}

function renderRemovableSamples(userId, samples) {
  const removable = samples.filter(({ origin }) => origin !== "enrolled");
  if (!removable.length) return nothing;
  const columns = {
    Sample: ({ trait }) => (trait === "ear" ? "Ear" : "Gesture"),
    Origin: ({ origin }) => (origin === "added" ? "Added" : "Adapted"),
    Stored: ({ created_at }) => renderTime(created_at),
    ...(hasScope("users") && {
      Actions: (sample) =>
        html`<button class="small danger" @click=${() => eraseSample(userId, sample)}>Delete</button>`,
    }),
  };
  const canDeleteAdapted = hasScope("users") && removable.some(({ origin }) => origin === "adapted");
  return html`
    <details>
      <summary>${formatCount(removable.length, "sample")} stored since enrollment</summary>
      ${renderTable(columns, removable)}
      <button class="small danger" ?hidden=${!canDeleteAdapted} @click=${() => eraseAdaptedSamples(userId)}>
        Delete all adapted samples
      </button>
    </details>
  `;
}
