// Device keys in the Secure Enclave or the hardware-backed Android Keystore.
import { type CryptoError, generate, getPublicKeyFixed, sign } from "@pagopa/io-react-native-crypto";
import type { KeyStore, Signer } from "earkey-client/core";

import { computeSha256, concatenateBytes, encodeBase64 } from "./platform";

// The SubjectPublicKeyInfo DER of a P-256 key (RFC 5480), up to the x and y of its uncompressed point.
const SPKI_PREFIX = "MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAE";

export const hardwareKeyStore: KeyStore = {
  async loadSigner(alias) {
    try {
      return await openSigner(await computeKeyTag(alias));
    } catch (error) {
      if ((error as CryptoError).message === "PUBLIC_KEY_NOT_FOUND") return null;
      throw error;
    }
  },

  async createSigner(alias) {
    const keyTag = await computeKeyTag(alias);
    await generate(keyTag);
    return openSigner(keyTag);
  },
};

/** Stored on users' phones: a change of this format makes every enrolled key unreachable. */
async function computeKeyTag(alias: string): Promise<string> {
  return `earkey.${await computeSha256(alias)}`;
}

async function openSigner(keyTag: string): Promise<Signer> {
  const key = await getPublicKeyFixed(keyTag);
  // The library falls back on RSA where Android has no hardware support for P-256.
  if (key.kty !== "EC") throw new Error(`The keystore created an ${key.kty} key, and Earkey requires P-256.`);
  const spki = concatenateBytes([SPKI_PREFIX, key.x, key.y].map(decodeBase64Url));
  return { publicKey: encodeBase64(spki), keyId: await computeSha256(spki), sign: (message) => sign(message, keyTag) };
}

function decodeBase64Url(text: string): Uint8Array {
  const padded = text.padEnd(4 * Math.ceil(text.length / 4), "=");
  return Uint8Array.from(atob(padded.replace(/-/g, "+").replace(/_/g, "/")), (character) => character.charCodeAt(0));
}
