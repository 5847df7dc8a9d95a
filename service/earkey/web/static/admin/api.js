// Calls the public API with the key that this tab signed in with.
import { Transport } from "../client/core/transport.js";

const STORAGE_KEY = "earkey.key";
const IMPLIED_BY_ADMIN = ["read", "users"];

export const getStoredKey = () => sessionStorage.getItem(STORAGE_KEY);

/** The response of `GET /keys/current`. Undefined before sign-in. */
export let currentKey;

/** Only for hiding controls: the service enforces the scopes. */
export const hasScope = (...anyOf) =>
  anyOf.some(
    (scope) =>
      currentKey.scopes.includes(scope) || (IMPLIED_BY_ADMIN.includes(scope) && currentKey.scopes.includes("admin")),
  );

export async function signIn(key) {
  if (!/^ek_[\w-]+$/.test(key)) throw new Error("That is not an API key. A key starts with `ek_` and has no spaces.");
  currentKey = await callApi("GET", "keys/current", { key });
  sessionStorage.setItem(STORAGE_KEY, key);
}

/** Switches to the replacement of the current key, without a request that could fail. */
export function replaceCurrentKey({ api_key, ...key }) {
  currentKey = { ...currentKey, ...key };
  sessionStorage.setItem(STORAGE_KEY, api_key);
}

export function signOut() {
  sessionStorage.removeItem(STORAGE_KEY);
  location.reload();
}

/** Resolves with the JSON response, or null for a 204. Empty values in `query` are omitted. */
export async function callApi(method, path, { query = {}, body, key = getStoredKey(), timeoutMs, signal } = {}) {
  const url = new URL(".", location.href);
  const transport = new Transport({ url, credential: key, fetch: (...args) => fetch(...args), retries: 0 });
  const search = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value)));
  try {
    return await transport.request(method, `${path}${search && "?"}${search}`, { json: body, timeoutMs, signal });
  } catch (error) {
    if (error.status === 401 && key === getStoredKey()) {
      sessionStorage.removeItem(STORAGE_KEY);
      dispatchEvent(new CustomEvent("unauthenticated", { detail: error }));
    }
    throw error;
  }
}

export const isTransientError = ({ code, status }) => code === "network" || status === 429 || status >= 500;
export const getResource = (path, query) => callApi("GET", path, { query });
export const getUserPath = (userId) => `users/${encodeURIComponent(userId)}`;
