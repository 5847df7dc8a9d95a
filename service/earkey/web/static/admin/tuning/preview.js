// The service's estimate of a draft's effect.
import { html, nothing } from "../../vendor/lit-html/lit-html.js";
import { callApi } from "../api.js";
import { formatCount, formatInteger, formatOneIn, formatPercent } from "../format.js";
import { VERIFICATION_COLUMNS } from "../views/verifications.js";
import { renderCard, renderDecision, renderProperties, renderTable, renderTile } from "../widgets.js";

const MAX_LISTED_DECISIONS = 6;

export const fetchPreview = (draft) => callApi("POST", "policy/preview", { body: draft });

/** The projection for days after enrollment. Null if the cohort has no genuine scores. */
export const getFalseRejectRate = ({ expected }) => expected.later_session_false_reject_rate;

/** How many of the recent decisions would be accepts under the previewed policy. */
export const countAccepts = ({ recent_accepted, would_change }) =>
  would_change.reduce((count, { would_be }) => count + (would_be === "accept" ? 1 : -1), recent_accepted);

const formatInterval = (interval, format) =>
  `${interval.low ? format(interval.low) : "up"} to ${format(interval.high)}`;

export function renderErrorRates(preview, livePreview) {
  const { later_session_false_reject_interval: interval } = preview.expected;
  const rates = [
    ["Impostors accepted", ({ expected }) => expected.false_match_rate, formatOneIn, "With the minimum scores"],
    [
      "Genuine users rejected",
      getFalseRejectRate,
      formatPercent,
      interval && `${formatInterval(interval, formatPercent)}, on later days`,
    ],
    ["With a stolen ear photo", ({ expected }) => expected.stolen_ear_rate, formatOneIn, "Impostors accepted"],
    ["With a copied gesture", ({ expected }) => expected.stolen_gesture_rate, formatOneIn, "Impostors accepted"],
  ];
  const tiles = rates.map(([label, getRate, format, note]) => {
    const [rate, liveRate] = [getRate(preview), getRate(livePreview)];
    if (rate === null) return renderTile(label, "–", "Not measured yet");
    const [tone, direction] = rate < liveRate ? ["good", "Down"] : ["bad", "Up"];
    const isChanged = liveRate !== null && format(rate) !== format(liveRate);
    const change = html`<span class="trend ${tone}">${direction} from ${format(liveRate)}</span>`;
    return renderTile(label, format(rate), html`${isChanged ? change : nothing} ${note}`);
  });
  return html`<div class="tiles">${tiles}${renderObservedRate(preview)}</div>`;
}

function renderObservedRate(preview) {
  const { recent_decisions: decisionCount, recent_accepted: acceptCount } = preview;
  if (!decisionCount) return renderTile("Observed accept rate", "–", "No decisions yet");
  const draftAcceptCount = countAccepts(preview);
  const change = html`<span class="trend"
    >${formatPercent(draftAcceptCount / decisionCount)} with these settings</span
  >`;
  const note = html`${draftAcceptCount === acceptCount ? nothing : change} Latest
  ${formatCount(decisionCount, "decision")}`;
  return renderTile("Observed accept rate", formatPercent(acceptCount / decisionCount), note);
}

export function renderChangedDecisions({ recent_decisions, would_change, would_erase }) {
  const { Time, User } = VERIFICATION_COLUMNS;
  const columns = {
    Time: ({ verification }) => Time(verification),
    User: ({ verification }) => User(verification),
    "Would be": ({ would_be }) => renderDecision(would_be),
  };
  const summary = `${would_change.length || "None"} of the latest ${formatCount(recent_decisions, "decision")} would change.`;
  const content = html`
    <p>${recent_decisions ? summary : "There are no decisions yet to test this policy on."}</p>
    ${would_change.length ? renderTable(columns, would_change.slice(0, MAX_LISTED_DECISIONS)) : nothing}
    ${would_erase ? html`<p class="notice bad">This retention period would erase ${formatCount(would_erase, "idle user")} now.</p>` : nothing}
  `;
  return renderCard("Recent decisions", content);
}

export function renderCohortEstimates({ expected }) {
  const formatEstimate = (rate, interval, format) =>
    rate === null
      ? "–"
      : html`${format(rate)}
        ${interval ? html`<span class="muted">(${formatInterval(interval, format)})</span>` : nothing}`;
  const formatObservedRate = (rate) => (rate ? formatOneIn(rate) : "0");
  const properties = renderProperties({
    "Rejected on the day of enrollment": formatEstimate(
      expected.false_reject_rate,
      expected.false_reject_interval,
      formatPercent,
    ),
    "Impostors accepted in the cohort": formatEstimate(
      expected.cohort_false_match_rate,
      expected.cohort_false_match_interval,
      formatObservedRate,
    ),
    Comparisons: `${formatInteger(expected.owner_comparisons)} genuine, ${formatInteger(expected.stranger_comparisons)} impostor`,
  });
  return renderCard("Measured on your users", properties, html`<small>Ranges are 95% intervals</small>`);
}

export function renderCaveats({ expected }) {
  const items = expected.caveats.map((text) => html`<li>${text}</li>`);
  return renderCard(
    "Limits of the estimates",
    html`<ul class="bullets">
      ${items}
    </ul>`,
  );
}
