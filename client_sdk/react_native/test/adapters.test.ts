import { createHash, createPublicKey, verify } from "node:crypto";

import { CUES } from "earkey-client/core";

import { CuePlayer } from "../src/cues";
import { resizeImage } from "../src/gray-image";
import { hardwareKeyStore } from "../src/key-store";
import { current } from "./phone";

test("each alias gets one key, whose encoding, id and signature OpenSSL accepts", async () => {
  for (let index = 0; index < 50; index++) {
    const alias = `tenant ü/${index}`;
    expect(await hardwareKeyStore.loadSigner(alias)).toBeNull();
    const signer = await hardwareKeyStore.createSigner(alias);
    const spki = Buffer.from(signer.publicKey, "base64");
    const publicKey = createPublicKey({ key: spki, format: "der", type: "spki" });
    expect(verify("sha256", Buffer.from("text"), publicKey, Buffer.from(await signer.sign("text"), "base64"))).toBe(
      true,
    );
    expect(await hardwareKeyStore.loadSigner(alias)).toMatchObject({
      keyId: createHash("sha256").update(spki).digest("hex"),
    });
  }
});

test("the key tag of an alias never changes", async () => {
  await hardwareKeyStore.createSigner("abc");
  expect(current.phone.keys.has("earkey.ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad")).toBe(true);
});

test.each([
  [640, 480, 480],
  [640, 480, 160],
  [1280, 720, 360],
  [480, 854, 80],
  [213, 160, 80],
])("resizeImage keeps a gradient and skips row padding for %i x %i to %i", (width, height, shortSide) => {
  const bytesPerRow = width + 32;
  const getLevel = (x: number, y: number) => 100 * (x + y);
  const data = Uint8Array.from({ length: bytesPerRow * height }, (_, index) => {
    const x = index % bytesPerRow;
    return x < width ? Math.round(getLevel(x / width, Math.floor(index / bytesPerRow) / height)) : 255;
  });
  const resized = resizeImage({ data, width, height }, shortSide, bytesPerRow);
  expect(Math.min(resized.width, resized.height)).toBe(shortSide);
  const getError = (level: number, index: number) =>
    Math.abs(
      level - getLevel((index % resized.width) / resized.width, Math.floor(index / resized.width) / resized.height),
    );
  expect(resized.data.every((level, index) => getError(level, index) < 3)).toBe(true);
});

test("a cue is a WAV file of the specified length and pitch", async () => {
  new CuePlayer().play("start");
  await Promise.resolve();
  const wav = Buffer.from(current.phone.playedUris[0]!.replace("data:audio/wav;base64,", ""), "base64");
  expect([
    wav.toString("ascii", 0, 4),
    wav.readUInt32LE(4),
    wav.toString("ascii", 36, 40),
    wav.readUInt32LE(40),
  ]).toEqual(["RIFF", wav.length - 8, "data", wav.length - 44]);
  const samples = new Int16Array(Uint8Array.from(wav.subarray(44)).buffer);
  const seconds = samples.length / wav.readUInt32LE(24);
  const cycleCount = samples.filter((sample, index) => sample >= 0 && samples[index - 1]! < 0).length;
  expect(1000 * seconds).toBeCloseTo(CUES.start.noteMs);
  expect(Math.abs(cycleCount / seconds - CUES.start.frequencies[0]!)).toBeLessThan(20);
});
