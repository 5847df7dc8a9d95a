// Form controls, and the parsing of their values. A control's label defaults to that of its field name.
import { html, nothing } from "../vendor/lit-html/lit-html.js";
import { FIELD_LABELS } from "./labels.js";

export const renderField = (name, control, { label = FIELD_LABELS[name], hint } = {}) => html`
  <label class="field"><span>${label}</span>${control}${hint ? html`<small>${hint}</small>` : nothing}</label>
`;

export function renderInput(name, options = {}) {
  const { value = "", type = "text", required = false, placeholder = "", inputMode = nothing, onInput } = options;
  const input = html`
    <input
      name=${name}
      type=${type}
      .value=${value}
      ?required=${required}
      placeholder=${placeholder}
      inputmode=${inputMode}
      autocomplete="off"
      autocapitalize="off"
      spellcheck="false"
      @input=${({ target }) => onInput?.(target.value)}
    />
  `;
  return renderField(name, input, options);
}

/** `choices` maps each value to its label, or a group's label to more choices. */
export function renderSelect(name, choices, options = {}) {
  const { value: selected = "", onChange } = options;
  const renderChoices = (group) =>
    Object.entries(group).map(([value, label]) =>
      typeof label === "string"
        ? html`<option value=${value} .selected=${value === selected}>${label}</option>`
        : html`<optgroup label=${value}>${renderChoices(label)}</optgroup>`,
    );
  const select = html`<select name=${name} @change=${({ target }) => onChange?.(target.value)}>
    ${renderChoices(choices)}
  </select>`;
  return renderField(name, select, options);
}

export function renderCheckbox(name, options = {}) {
  const { label = FIELD_LABELS[name], hint, value = "on", checked = false, disabled = false, onChange } = options;
  return html`
    <label class="check">
      <input
        type="checkbox"
        name=${name}
        value=${value}
        .checked=${checked}
        ?disabled=${disabled}
        @change=${({ target }) => onChange?.(target.checked)}
      />
      <span>${label} ${hint ? html`<small>${hint}</small>` : nothing}</span>
    </label>
  `;
}

/** A `submit` listener that calls `callback` with the form's values. */
export const handleSubmit = (callback) => (event) => {
  event.preventDefault();
  return callback(Object.fromEntries(new FormData(event.target)));
};

/** Null if `text` is empty. Other text that is no number is returned unchanged, so that the service rejects it. */
export function parseNumber(text = "") {
  if (!text.trim()) return null;
  return /^\s*\d*\.?\d+\s*$/.test(text) ? Number(text) : text;
}

/** The local midnight `dayOffset` days after the value of a date input, in RFC 3339. Invalid text is unchanged. */
export function parseDate(text, dayOffset = 0) {
  if (!text) return null;
  const date = new Date(`${text}T00:00`);
  date.setDate(date.getDate() + dayOffset);
  return date.toJSON() ?? text;
}

export const omitEmptyValues = (values) =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => ![undefined, null, ""].includes(value)));
