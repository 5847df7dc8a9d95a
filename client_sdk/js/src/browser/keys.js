// Device keys: non-extractable WebCrypto key pairs, stored in this origin's IndexedDB.
/** @import { KeyStore, Signer } from "../../core.js" */

const DATABASE_NAME = "earkey";
const STORE_NAME = "device-keys";

/** @param {Blob | BufferSource | string} data */
export async function computeSha256(data) {
  const digest = await crypto.subtle.digest("SHA-256", await new Blob([data]).arrayBuffer());
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** @type {KeyStore} */
export const indexedDbKeyStore = {
  async loadSigner(alias) {
    const keyPair = await runTransaction("readonly", (store) => store.get(alias));
    return keyPair ? createWebCryptoSigner(keyPair) : null;
  },

  async createSigner(alias) {
    const keyPair = await crypto.subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, false, ["sign"]);
    // `add` fails if another tab stored a key first. `put` would overwrite a key that may already be enrolled.
    await runTransaction("readwrite", (store) => store.add(keyPair, alias)).catch((error) => {
      if (error?.name !== "ConstraintError") throw error;
    });
    navigator.storage?.persist?.().catch(() => {}); // Asks for exemption from eviction. A refusal is not an error.
    return createWebCryptoSigner(await runTransaction("readonly", (store) => store.get(alias)));
  },
};

/** @param {CryptoKeyPair} keyPair @returns {Promise<Signer>} */
export async function createWebCryptoSigner({ publicKey, privateKey }) {
  const spki = await crypto.subtle.exportKey("spki", publicKey);
  const algorithm = { name: "ECDSA", hash: "SHA-256" };
  return {
    publicKey: encodeBase64(spki),
    keyId: await computeSha256(spki),
    sign: async (message) =>
      encodeBase64(await crypto.subtle.sign(algorithm, privateKey, new TextEncoder().encode(message))),
  };
}

/**
 * Resolves with the request's result once the transaction has committed.
 * @param {IDBTransactionMode} mode @param {(store: IDBObjectStore) => IDBRequest} createRequest @returns {Promise<any>}
 */
async function runTransaction(mode, createRequest) {
  /** @type {IDBDatabase} */
  const database = await new Promise((resolve, reject) => {
    const request = indexedDB.open(DATABASE_NAME, 1);
    request.onupgradeneeded = () => request.result.createObjectStore(STORE_NAME);
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
  return new Promise((resolve, reject) => {
    const transaction = database.transaction(STORE_NAME, mode, { durability: "strict" });
    const request = createRequest(transaction.objectStore(STORE_NAME));
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  }).finally(() => database.close());
}

/** @param {ArrayBuffer} buffer */
const encodeBase64 = (buffer) => btoa(String.fromCharCode(...new Uint8Array(buffer)));
