// The core's challenge client on fetch, FormData and WebCrypto.
/** @import { FormPart } from "../../core.js" */
/** @import { ChallengeOptions } from "../../index.js" */
import { ChallengeClient } from "../core/challenge.js";
import { computeSha256, indexedDbKeyStore } from "./keys.js";

/** @extends {ChallengeClient<Blob>} */
export class Challenge extends ChallengeClient {
  /** @param {string} token @param {ChallengeOptions} options */
  constructor(token, { fetch = globalThis.fetch, keyStore = indexedDbKeyStore, ...options }) {
    super(token, options, {
      fetch: (url, init) => fetch(new URL(url), { ...init, headers: new Headers(init.headers) }),
      encodeForm,
      computeSha256,
      keyStore,
    });
  }
}

/** @param {FormPart<Blob>[]} parts */
async function encodeForm(parts) {
  const body = new FormData();
  for (const part of parts) {
    if ("text" in part) body.append(part.name, part.text);
    else body.append(part.name, part.image, `${part.name}.jpg`);
  }
  return { body };
}
