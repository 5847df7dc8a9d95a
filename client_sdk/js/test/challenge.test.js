import assert from "node:assert/strict";
import { createPublicKey, verify } from "node:crypto";
import { test } from "node:test";
import {
  ACCEPT,
  computeSha256,
  FakeService,
  makeLift,
  makeProblem,
  MemoryKeyStore,
  USABLE,
  USABLE_REPORT,
} from "./fakes.js";

const ENROLLED = { id: "e1", skipped: [] };

async function createBoundService(responses, challenge) {
  const keyStore = new MemoryKeyStore();
  const signer = await keyStore.createSigner("acme");
  const service = new FakeService(responses, {
    signature_required: true,
    device_key_ids: [signer.keyId],
    ...challenge,
  });
  return { service, keyStore, signer };
}

test("enroll sends the best usable frame of each lift", async () => {
  const ears = [
    { usable: false, code: "no_ear" },
    { ...USABLE, quality: 0.4 },
    { ...USABLE, quality: 0.8 },
  ];
  const service = new FakeService([{ ears, gestures: [USABLE] }, ENROLLED], { purpose: "enroll" });
  const client = service.createClient();
  await client.enroll([await client.check(makeLift("a", ["face", "fair", "best"]))]);
  assert.deepEqual(service.getParts(1, "ear"), ["best"]);
});

test("enroll keeps clips aligned with gestures when a lift has no clip", async () => {
  const service = new FakeService([ENROLLED], { purpose: "enroll" });
  const lifts = [makeLift("a", ["1"], null), makeLift("bb", ["2"])];
  await service.createClient().enroll(lifts);
  assert.deepEqual(service.getParts(0, "clip"), ["clip-bb"]);
  assert.deepEqual(
    [service.getParts(0, "ear")[0], JSON.parse(service.getParts(0, "gesture")[0])],
    ["2", lifts[1].gesture],
  );
});

test("no clip is uploaded when liveness is off", async () => {
  const service = new FakeService([ACCEPT], { liveness: "off" });
  await service.createClient().verify(makeLift("a"));
  assert.deepEqual(
    service.uploads[0].body.map(({ name }) => name),
    ["ear", "gesture"],
  );
});

test("check reports the most specific code of a burst", async () => {
  const ears = ["no_ear", "occluded", "no_ear"].map((code) => ({ usable: false, code }));
  const client = new FakeService([{ ears, gestures: [USABLE] }]).createClient();
  await assert.rejects(client.check(makeLift("a", ["1", "2", "3"])), { code: "occluded", part: "ear", status: 422 });
});

test("check rejects a lift that does not pass required liveness", async () => {
  const service = new FakeService([{ ...USABLE_REPORT, liveness: "unavailable" }], { liveness: "require" });
  await assert.rejects(service.createClient().check(makeLift("a")), { code: "liveness_not_passed" });
  assert.deepEqual(service.getParts(0, "clip"), ["clip-a"]);
});

test("the last attempt is pre-checked once, also by a new client after a reload", async () => {
  const blurred = makeProblem(422, "blurred");
  const service = new FakeService([blurred, blurred, USABLE_REPORT, new TypeError(), ACCEPT]);
  for (const id of "ab") await assert.rejects(service.createClient().verify(makeLift(id)), { code: "blurred" });
  const client = service.createClient();
  await assert.rejects(client.verify(makeLift("c")), { code: "network" });
  assert.deepEqual(await client.verify(makeLift("c")), ACCEPT);
  assert.deepEqual(
    service.uploads.map(({ path }) => path),
    ["verify", "verify", "samples/check", "verify", "verify"],
  );
});

test("a result whose response was lost is read from the status route", async () => {
  const commitAndDisconnect = (service) => ((service.challenge.result = ACCEPT), new TypeError());
  assert.deepEqual(await new FakeService([commitAndDisconnect]).createClient().verify(makeLift("a")), ACCEPT);
});

test("the signature covers the challenge id and each sample part, and is identical in a resend", async () => {
  const { service, keyStore, signer } = await createBoundService([new TypeError(), ACCEPT]);
  const client = service.createClient({ keyStore });
  const lift = makeLift("a", ["1", "2"]);
  await assert.rejects(client.verify(lift));
  await client.verify(lift);

  assert.deepEqual(service.uploads[1].body, service.uploads[0].body);
  const digests = await Promise.all(["1", "2", JSON.stringify(lift.gesture), "clip-a", "[0,50]"].map(computeSha256));
  const key = createPublicKey({ key: Buffer.from(signer.publicKey, "base64"), format: "der", type: "spki" });
  const signature = Buffer.from(service.getParts(0, "signature")[0], "base64");
  assert.ok(
    verify("sha256", Buffer.from(["c1", ...digests].join("\n")), { key, dsaEncoding: "ieee-p1363" }, signature),
  );
});

test("a missing or different key fails before any upload, unless the signature is optional", async () => {
  const { service } = await createBoundService([ACCEPT]);
  const otherKeyStore = new MemoryKeyStore();
  await otherKeyStore.createSigner("acme");
  for (const keyStore of [new MemoryKeyStore(), otherKeyStore]) {
    await assert.rejects(service.createClient({ keyStore }).verify(makeLift("a")), { code: "device_key_missing" });
  }
  assert.equal(service.uploads.length, 0);

  service.challenge.signature_required = false;
  await service.createClient({ keyStore: otherKeyStore }).verify(makeLift("a"));
  assert.deepEqual(service.getParts(0, "signature"), []);
});

test("enroll sends a key only when asked, and reuses it for another profile", async () => {
  const service = new FakeService([ENROLLED, ENROLLED, ENROLLED], { purpose: "enroll" });
  const keyStore = new MemoryKeyStore();
  await service.createClient({ keyStore }).enroll([makeLift("a")]);
  await service.createClient({ keyStore, bindDevice: true }).enroll([makeLift("b")]);
  service.challenge.bind_device = true;
  await service.createClient({ keyStore }).enroll([makeLift("c")]);
  const { publicKey } = await keyStore.loadSigner("acme");
  assert.deepEqual(
    [0, 1, 2].map((index) => service.getParts(index, "device_key")),
    [[], [publicKey], [publicKey]],
  );
});

test("a failing key store never results in an unbound enrollment", async () => {
  const service = new FakeService([ENROLLED], { purpose: "enroll", bind_device: true });
  const keyStore = { loadSigner: () => Promise.reject(new Error("quota")) };
  await assert.rejects(service.createClient({ keyStore }).enroll([makeLift("a")]), { code: "key_store_unavailable" });
});
