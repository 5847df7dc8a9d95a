// Device binding: key selection and the signed message.
/** @import { ChallengeInfo, FormPart, KeyStore, Platform, Signer } from "../../core.js" */
import { createClientError } from "./error.js";

const SIGNED_PARTS = ["ear", "gesture", "clip", "clip_times"];

/**
 * @template Image
 * @param {string} challengeId @param {FormPart<Image>[]} parts @param {Platform<Image>["computeSha256"]} computeSha256
 */
export async function buildSignedMessage(challengeId, parts, computeSha256) {
  const digests = parts
    .filter((part) => SIGNED_PARTS.includes(part.name))
    .map((part) => computeSha256("text" in part ? part.text : part.image));
  return [challengeId, ...(await Promise.all(digests))].join("\n");
}

/**
 * Returns the key to enroll or to sign with, or null if the challenge needs none.
 * @param {ChallengeInfo} challenge @param {KeyStore | undefined} keyStore @param {boolean} bindDevice
 * @returns {Promise<Signer | null>}
 */
export async function resolveSigner(challenge, keyStore, bindDevice) {
  const { purpose, tenant, device_key_ids: keyIds } = challenge;
  const isEnrollment = purpose === "enroll";
  const isRequired = isEnrollment ? bindDevice || challenge.bind_device : challenge.signature_required;
  if (!isRequired && (isEnrollment || !keyIds.length)) return null;

  let signer;
  try {
    if (!keyStore) throw new TypeError("platform.keyStore is not set");
    signer = await keyStore.loadSigner(tenant);
    if (isEnrollment) return signer ?? (await keyStore.createSigner(tenant));
  } catch (cause) {
    if (isRequired) throw createClientError("key_store_unavailable", `The device key store failed: ${cause}`, cause);
  }
  if (signer && keyIds.includes(signer.keyId)) return signer;
  if (!isRequired) return null;
  throw createClientError("device_key_missing", "No key on this device matches the challenge's device_key_ids.");
}
