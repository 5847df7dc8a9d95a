// Times a challenge through the Node.js backend client and the browser client, for interfaces.py.
// Reads {url, apiKey, probes: [[userId, photoPath, gesturePath]]} and prints the milliseconds of each probe.
import { readFileSync } from "node:fs";
import { Challenge } from "../client_sdk/js/src/index.js";
import { EarkeyClient } from "../client_sdk/node/src/index.ts";

const { url, apiKey, probes } = JSON.parse(readFileSync(0, "utf8"));
const backend = new EarkeyClient({ url, apiKey });
const milliseconds = [];
for (const [userId, photoPath, gesturePath] of probes) {
  const gesture = JSON.parse(readFileSync(gesturePath, "utf8"));
  const lift = { id: crypto.randomUUID(), frames: [new Blob([readFileSync(photoPath)])], gesture };
  const startedAt = performance.now();
  const { id, token } = await backend.createChallenge({ user_id: userId, purpose: "verify" });
  await new Challenge(token, { url }).verify(lift).catch((error) => {
    if (error.status !== 422) throw error; // Real data sets contain a few unusable samples.
  });
  await backend.getChallenge(id);
  milliseconds.push(performance.now() - startedAt);
}
console.log(JSON.stringify(milliseconds));
