import { html, nothing } from "../../vendor/lit-html/lit-html.js";
import { handleSubmit, renderInput } from "../forms.js";
import { renderError } from "../widgets.js";

export const renderSignIn = (onSubmit, error) => html`
  <main class="sign-in">
    <form class="card" @submit=${handleSubmit(({ key }) => onSubmit(key.trim()))}>
      <img src="static/icon.svg" alt="" width="44" height="44" />
      <h1>Earkey console</h1>
      ${renderInput("key", { label: "API key", type: "password", required: true, placeholder: "ek_…" })}
      ${error ? renderError(error) : nothing}
      <button class="primary">Sign in</button>
      <small>
        The key is kept until you close this tab. <code>earkey tenant create NAME</code> prints a tenant's first key.
      </small>
    </form>
  </main>
`;
