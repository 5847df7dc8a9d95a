// Hash routing. A route is `#/view?name=value`, so that bookmarks and the back button work.

export function buildHref(view, params = {}) {
  const query = String(new URLSearchParams(Object.entries(params).filter(([, value]) => value)));
  return `#/${view}${query && "?"}${query}`;
}

export function parseRoute() {
  const { pathname, searchParams } = new URL(location.hash.replace(/^#?\/*/, "x:/"));
  return { view: pathname.slice(1), params: Object.fromEntries(searchParams) };
}

export const reloadView = () => dispatchEvent(new HashChangeEvent("hashchange"));

export function navigateTo(view, params) {
  if (location.hash === buildHref(view, params)) reloadView();
  else location.hash = buildHref(view, params);
}
