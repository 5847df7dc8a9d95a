import { html, render } from "../../vendor/lit-html/lit-html.js";
import { getResource } from "../api.js";
import { renderCopyButton } from "../dialogs.js";
import { explainDecision, explainScore, getUserMessage } from "../explain.js";
import { formatPercent, formatScore } from "../format.js";
import { renderCard, renderHeading, renderProperties, renderTile, renderTime, renderUserLink } from "../widgets.js";
import { renderLiveness, renderOutcome } from "./verifications.js";

export const renderScoreTiles = ({ scores, threshold, alpha, beta }) => html`
  <div class="tiles">
    ${renderTile("Ear", formatScore(scores.ear), explainScore(scores.ear))}
    ${renderTile("Gesture", formatScore(scores.gesture), explainScore(scores.gesture))}
    ${renderTile("Fused", formatScore(scores.fused), `Ear ${formatPercent(alpha)}, gesture ${formatPercent(beta)}`)}
    ${renderTile("Threshold", formatScore(threshold), "At the time of this attempt")}
  </div>
`;

export async function showVerification(root, { id }) {
  const verification = await getResource(`verifications/${encodeURIComponent(id)}`);
  const userMessage = getUserMessage(verification);
  const details = renderProperties({
    Id: html`<code>${verification.id}</code>`,
    Profile: html`<bdi>${verification.profile ?? "–"}</bdi>`,
    "Your reference": html`<bdi>${verification.reference ?? "–"}</bdi>`,
    Challenge: verification.challenge ? html`<code>${verification.challenge}</code>` : "None: sent with an API key",
    Device: verification.device_bound ? "Signed by the bound device" : "Not bound",
    Liveness: renderLiveness(verification.liveness),
    "Policy version": verification.policy_version,
    Calibration: verification.calibration,
  });
  const explanation = explainDecision(verification).map((sentence) => html`<p>${sentence}</p>`);
  const advice = html`
    <p class="notice">${userMessage}</p>
    <small>Do not disclose the scores: they would help an impostor.</small>
  `;
  const subtitle = html`${renderUserLink(verification.user_id)}, ${renderTime(verification.at)}`;
  render(
    html`
      ${renderHeading(html`Verification ${renderOutcome(verification)}`, subtitle)} ${renderScoreTiles(verification)}
      <div class="pair">
        <div class="stack">
          ${renderCard("What happened", explanation)}
          ${renderCard("What to tell the user", advice, renderCopyButton("Copy", userMessage))}
        </div>
        ${renderCard("Details", details)}
      </div>
    `,
    root,
  );
}
