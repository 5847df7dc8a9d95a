// One control for each policy field. `setField(field, value)` changes the draft.
import { html, nothing } from "../../vendor/lit-html/lit-html.js";
import { formatOneIn, formatPercent, formatScore } from "../format.js";
import { parseNumber, renderCheckbox, renderField, renderInput, renderSelect } from "../forms.js";
import { FIELD_LABELS, LIVENESS_MODES } from "../labels.js";
import { renderCard } from "../widgets.js";
import { isEqual } from "./changes.js";

const CHECKBOX_HINTS = {
  allow_single_trait: "When the ear is missing or occluded.",
  reject_replays: "Copies of samples that were enrolled or accepted before.",
  adapt: "Stores one gesture a day, when the ear alone meets the target.",
  check_ear: "Turn this off only for synthetic test data.",
  reveal_scores: "They help an impostor to practice.",
};

const parseLines = (text) => text.match(/\S+/g) ?? [];

export const getMaxScore = (evidence) => Math.ceil(Math.max(evidence.max_ear_score, evidence.max_gesture_score));

const renderSlider = (field, { value, text, hint, min = 0, max, step = 0.05, onInput }) => html`
  <div class="slider">
    <label for=${field}>${FIELD_LABELS[field]}</label><strong>${text}</strong>
    <input
      id=${field}
      type="range"
      min=${min}
      max=${max}
      step=${step}
      .value=${value}
      aria-valuetext=${text}
      @input=${(event) => onInput(event.target.valueAsNumber)}
    />
    <small>${hint}</small>
  </div>
`;

export function renderSliders(policy, { recommended }, evidence, setField) {
  const describePin = (field, counterpart) =>
    policy.pinned === field
      ? `Pinned: the ${counterpart} follows it.`
      : `Follows the ${counterpart}. Move it to pin it.`;
  const renderScoreSlider = (field, hint) =>
    renderSlider(field, {
      value: policy[field],
      text: formatScore(policy[field]),
      hint,
      max: getMaxScore(evidence),
      onInput: (value) => setField(field, value),
    });
  const renderMinimumSlider = (field) =>
    renderScoreSlider(
      field,
      policy[field] ? `${formatOneIn(10 ** -policy[field])} impostors reach it.` : "No minimum.",
    );
  return html`
    ${renderSlider("alpha", {
      value: policy.alpha,
      text: formatPercent(policy.alpha),
      hint: html`Gesture: ${formatPercent(1 - policy.alpha)}. ${renderRecommendation(recommended, policy, setField)}`,
      max: 1,
      onInput: (value) => setField("alpha", value),
    })}
    ${renderSlider("target_fmr", {
      value: -Math.log10(policy.target_fmr),
      text: formatOneIn(policy.target_fmr),
      hint: describePin("target_fmr", "threshold"),
      min: 1,
      max: 7,
      step: 0.1,
      onInput: (value) => setField("target_fmr", 1 / Number((10 ** value).toPrecision(2))),
    })}
    ${renderScoreSlider("threshold", describePin("threshold", "target"))} ${renderMinimumSlider("min_ear_score")}
    ${renderMinimumSlider("min_gesture_score")}
    <small class="legend">
      1 impostor in 100 reaches a score of 2, and 1 in 1,000 a score of 3. An attempt must reach both minimum scores,
      and its weighted sum must reach the threshold.
    </small>
  `;
}

function renderRecommendation(recommended, policy, setField) {
  if (!recommended || recommended.alpha === policy.alpha) return nothing;
  const title = `It would reject ${formatPercent(recommended.false_reject_rate)} of genuine enrollment samples at this target.`;
  return html`<button class="link" title=${title} @click=${() => setField("alpha", recommended.alpha)}>
    Try ${formatPercent(recommended.alpha)} for the ear
  </button>`;
}

export function renderSettings(policy, setField) {
  const renderToggle = ([field, hint]) =>
    renderCheckbox(field, { hint, checked: policy[field], onChange: (checked) => setField(field, checked) });
  const renderChoice = (field, choices, hint) =>
    renderSelect(field, choices, { hint, value: policy[field], onChange: (value) => setField(field, value) });
  const renderInteger = (field, placeholder) =>
    renderInput(field, {
      placeholder,
      inputMode: "numeric",
      value: policy[field] ?? "",
      onInput: (text) => setField(field, parseNumber(text)),
    });
  const renderList = (field, placeholder, hint) => {
    // Keep the typed text while it parses to the draft's list, or a new line would be removed as it is entered.
    const typedText = document.getElementById(field)?.value ?? "";
    const text = isEqual(parseLines(typedText), policy[field]) ? typedText : policy[field].join("\n");
    const textarea = html`<textarea
      id=${field}
      rows="3"
      spellcheck="false"
      placeholder=${placeholder}
      .value=${text}
      @input=${(event) => setField(field, parseLines(event.target.value))}
    ></textarea>`;
    return renderField(field, textarea, { hint });
  };
  const checks = html`
    ${renderChoice("liveness", LIVENESS_MODES, "Compares a camera clip with the gyroscope. Watch its results in Overview before you require it.")}
    ${Object.entries(CHECKBOX_HINTS).map(renderToggle)}
  `;
  const limits = html`
    ${["delay_after", "lock_after", "daily_failures"].map((field) => renderInteger(field, "No limit"))}
    ${renderInteger("retention_days")}
    ${renderChoice("engine", { learned: "learned", paper: "paper" }, "The preview uses the live engine. Another is calibrated after you save.")}
  `;
  const clients = html`
    ${renderInput("display_name", {
      value: policy.display_name ?? "",
      placeholder: "The tenant's name",
      hint: "The capture page shows it to your users.",
      onInput: (text) => setField("display_name", text || null),
    })}
    ${renderList("allowed_return_urls", "https://app.example.com/done", "One per line. A challenge can send the user back to these.")}
    ${renderList("allowed_origins", "https://app.example.com", "One per line. Pages on these origins can call the API.")}
  `;
  return html`
    <div class="triple settings">
      ${renderCard("Checks", checks)} ${renderCard("Limits and engine", limits)} ${renderCard("Clients", clients)}
    </div>
  `;
}
