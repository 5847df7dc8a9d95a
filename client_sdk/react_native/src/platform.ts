// HTTP and hashing for the core. An image is the bytes of a JPEG, because React Native cannot build a Blob from bytes.
import type { FormPart, KeyStore, Platform } from "earkey-client/core";
import { CryptoDigestAlgorithm, digest, randomUUID } from "expo-crypto";
import { fetch } from "expo/fetch";

export type Bytes = Uint8Array<ArrayBuffer>;

export function createPlatform(keyStore: KeyStore): Platform<Bytes> {
  return { fetch, encodeForm, computeSha256, keyStore };
}

export async function computeSha256(data: Bytes | string): Promise<string> {
  const hash = new Uint8Array(await digest(CryptoDigestAlgorithm.SHA256, toBytes(data)));
  return Array.from(hash, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function concatenateBytes(chunks: Uint8Array[]): Bytes {
  const bytes = new Uint8Array(chunks.reduce((length, chunk) => length + chunk.length, 0));
  let offset = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, offset);
    offset += chunk.length;
  }
  return bytes;
}

export function encodeBase64(bytes: Uint8Array): string {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

async function encodeForm(parts: FormPart<Bytes>[]) {
  const boundary = randomUUID();
  const chunks = parts.flatMap((part) => {
    const header = `--${boundary}\r\nContent-Disposition: form-data; name="${part.name}"`;
    return "text" in part
      ? [`${header}\r\n\r\n${part.text}\r\n`]
      : [`${header}; filename="${part.name}.jpg"\r\nContent-Type: image/jpeg\r\n\r\n`, part.image, "\r\n"];
  });
  return {
    body: concatenateBytes([...chunks, `--${boundary}--\r\n`].map(toBytes)),
    headers: { "Content-Type": `multipart/form-data; boundary=${boundary}` },
  };
}

function toBytes(data: Bytes | string): Bytes {
  return typeof data === "string" ? new TextEncoder().encode(data) : data;
}
