// Erases a user, a profile or samples, after confirmation.
import { html } from "../../vendor/lit-html/lit-html.js";
import { callApi, getResource, getUserPath } from "../api.js";
import { openDialog, showToast } from "../dialogs.js";
import { navigateTo, reloadView } from "../navigation.js";
import { renderName, renderTime } from "../widgets.js";

const confirmErasure = (title, text, submitLabel, action) =>
  openDialog({ title, body: html`<p>${text}</p>`, submitLabel, action, isDestructive: true });

/** Resolves with whether the user was erased. */
export async function eraseUser(userId, preface = "") {
  const text = html`${preface} All profiles, samples and templates of ${renderName(userId)} are erased permanently.`;
  const isErased = await confirmErasure("Erase this user?", text, "Erase user", () =>
    callApi("DELETE", getUserPath(userId)),
  );
  if (isErased) {
    showToast("The user is erased.");
    navigateTo("users");
  }
  return isErased;
}

/** The other profiles may be erased elsewhere at any time, so the service checks again, through `keep_user`. */
export async function eraseProfile(userId, profile) {
  const { profiles } = await getResource(getUserPath(userId));
  const otherNames = profiles.map(({ name }) => name).filter((name) => name !== profile);
  if (otherNames.length === profiles.length) {
    showToast("This profile has already been erased.", "warn");
    return reloadView();
  }
  const deleteProfile = () =>
    callApi("DELETE", getUserPath(userId), { query: { profile, keep_user: true } }).catch((error) =>
      error.code === "last_profile" ? error.code : Promise.reject(error),
    );
  const text = html`The samples of ${renderName(profile)} are erased permanently. The user keeps
  ${renderName(otherNames.join(", "))}.`;
  const outcome = otherNames.length
    ? await confirmErasure("Erase this profile?", text, "Erase profile", deleteProfile)
    : "last_profile";
  const preface = html`${renderName(profile)} is now the only profile, so erasing it erases the whole user.`;
  const isUserErased = outcome === "last_profile" && (await eraseUser(userId, preface));
  if (outcome && !isUserErased) reloadView();
}

export async function eraseSample(userId, { id, trait, origin, created_at }) {
  const text = html`The ${origin} ${trait} sample from ${renderTime(created_at)} is erased permanently.`;
  const deleteSample = () => callApi("DELETE", `${getUserPath(userId)}/samples/${encodeURIComponent(id)}`);
  if (await confirmErasure("Delete this sample?", text, "Delete sample", deleteSample)) reloadView();
}

export async function eraseAdaptedSamples(userId) {
  const text = "Every profile of this user keeps only its enrolled and added samples.";
  const deleteSamples = () => callApi("DELETE", `${getUserPath(userId)}/adapted`);
  if (await confirmErasure("Delete the adapted samples?", text, "Delete samples", deleteSamples)) reloadView();
}
