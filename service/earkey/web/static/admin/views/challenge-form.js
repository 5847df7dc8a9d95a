// The form of the Try it view, and its conversion to the body of `POST /challenges`.
import { html, nothing } from "../../vendor/lit-html/lit-html.js";
import { hasScope } from "../api.js";
import { formatOneIn } from "../format.js";
import { handleSubmit, omitEmptyValues, parseNumber, renderCheckbox, renderInput, renderSelect } from "../forms.js";
import { LIVENESS_MODES } from "../labels.js";

const ENROLL_TASKS = { create: "Enroll", add: "Add samples", replace: "Replace enrollment" };
const TARGET_FMRS = [1e-3, 1e-4, 1e-5, 1e-6];
const DEFAULT_CONSENT = "agreed on the capture page";

export const listTasks = () => ({
  ...(hasScope("enroll") && ENROLL_TASKS),
  ...(hasScope("verify") && { verify: "Verify" }),
});

/** `values` holds the text of each control. `onChange(name, value)` stores a change and renders again. */
export function renderChallengeForm(values, onChange, onSubmit) {
  const bind = (name, options) => ({
    value: values[name] ?? "",
    onInput: (value) => onChange(name, value),
    onChange: (value) => onChange(name, value),
    ...options,
  });
  const renderText = (name, options) => renderInput(name, bind(name, options));
  const renderFlag = (name, label, hint) =>
    renderCheckbox(name, {
      label,
      hint,
      checked: Boolean(values[name]),
      onChange: (checked) => onChange(name, checked),
    });
  const isVerification = values.task === "verify";
  const consentOptions =
    values.task === "create"
      ? { placeholder: DEFAULT_CONSENT }
      : { placeholder: "Unchanged", hint: "Leave it empty to keep the user's recorded consent." };
  const targets = Object.fromEntries(TARGET_FMRS.map((rate) => [rate, formatOneIn(rate)]));
  const scoreOptions = { inputMode: "decimal", placeholder: "As the policy" };
  const verifyOptions = html`
    ${renderSelect("target_fmr", { "": "As the policy", ...targets }, bind("target_fmr"))}
    ${renderText("min_ear_score", scoreOptions)} ${renderText("min_gesture_score", scoreOptions)}
  `;
  return html`
    <form class="stack" @submit=${handleSubmit(onSubmit)}>
      <div class="pair">
        ${renderText("user_id", { required: true })}
        ${renderSelect("task", listTasks(), bind("task", { label: "Task" }))}
      </div>
      ${isVerification && values.any_profile ? nothing : renderText("profile", { placeholder: "default" })}
      ${
        isVerification
          ? renderFlag("any_profile", "Match any profile", "For a user who has enrolled both hands, or two phones.")
          : html`${renderText("consent", consentOptions)}
            ${renderFlag("bind_device", "Bind to the device", "The profile then verifies only from that phone's browser.")}`
      }
      <details>
        <summary>More options</summary>
        <div class="stack">
          ${renderText("description", { placeholder: "Pay 40 EUR to Example Shop", hint: "The capture page shows it to the user." })}
          ${renderText("return_url", { placeholder: "One of the policy's allowed return URLs" })}
          <div class="pair">
            ${renderText("reference")} ${renderText("ttl_seconds", { inputMode: "numeric", placeholder: "30 to 900" })}
            ${renderSelect("liveness", { "": "As the policy", ...LIVENESS_MODES }, bind("liveness"))}
            ${isVerification ? verifyOptions : nothing}
          </div>
        </div>
      </details>
      <button class="primary">Create link</button>
    </form>
  `;
}

export function buildChallengeRequest(values) {
  const { user_id, task, profile, description, return_url, reference, liveness } = values;
  const common = {
    user_id,
    profile,
    description,
    return_url,
    reference,
    liveness,
    ttl_seconds: parseNumber(values.ttl_seconds),
  };
  if (task !== "verify") {
    const consent = values.consent || (task === "create" ? DEFAULT_CONSENT : null);
    return omitEmptyValues({
      ...common,
      purpose: "enroll",
      mode: task,
      consent,
      bind_device: Boolean(values.bind_device) || null,
    });
  }
  return omitEmptyValues({
    ...common,
    purpose: "verify",
    ...(values.any_profile && { any_profile: true, profile: null }),
    target_fmr: Number(values.target_fmr) || null,
    min_ear_score: parseNumber(values.min_ear_score),
    min_gesture_score: parseNumber(values.min_gesture_score),
  });
}
