// A paginated API list as a table, and its filters, which are stored in the route.
import { html, nothing, render } from "../vendor/lit-html/lit-html.js";
import { getResource } from "./api.js";
import { handleClick } from "./dialogs.js";
import { handleSubmit, parseDate, renderInput } from "./forms.js";
import { buildHref, navigateTo } from "./navigation.js";

/** Resolves with an element that shows the first page. `renderItems(items, hasMore)` renders all loaded items. */
export async function createListing(path, query, renderItems) {
  const root = document.createElement("div");
  const items = [];

  async function loadPage(cursor) {
    const page = await getResource(path, { ...query, cursor });
    items.push(...page.items);
    const button = html`<button class="more" @click=${handleClick(() => loadPage(page.next_cursor))}>
      Show more
    </button>`;
    render(html`${renderItems(items, Boolean(page.next_cursor))}${page.next_cursor ? button : nothing}`, root);
  }

  await loadPage();
  return root;
}

export const renderFilters = (view, params, controls) => html`
  <form class="filters" @submit=${handleSubmit((values) => navigateTo(view, values))}>
    ${controls}
    <button>Filter</button>
    ${Object.keys(params).length ? html`<a href=${buildHref(view)}>Clear</a>` : nothing}
  </form>
`;

export const renderDateFilters = (params) =>
  ["since", "until"].map((name) => renderInput(name, { type: "date", value: params[name] }));

/** Converts the dates in `params` to timestamps. Both days are included, in the browser's time zone. */
export const resolveDateFilters = (params) => ({
  ...params,
  since: parseDate(params.since),
  until: parseDate(params.until, 1),
});
