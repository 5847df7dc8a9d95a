// Runs against the server that tests/client_sdk/test_node_client.py starts, where USER_ID has two profiles.
import assert from "node:assert/strict";
import { test } from "node:test";

import { EarkeyClient, isAccepted } from "earkey-node";

const USER_ID = "zoë/1 %41";
const earkey = new EarkeyClient({ url: process.env.EARKEY_URL!, apiKey: process.env.EARKEY_API_KEY! });

test("a cancellation ends a long poll", async () => {
  const { id } = await earkey.createChallenge({ user_id: USER_ID, purpose: "verify", description: "Pay 40 EUR" });
  const finished = earkey.waitForChallenge(id);
  assert.equal((await earkey.getChallenge(id)).status, "pending");
  await earkey.cancelChallenge(id);
  const challenge = await finished;
  assert.deepEqual(
    [challenge.status, challenge.description, isAccepted(challenge)],
    ["cancelled", "Pay 40 EUR", false],
  );
});

test("an error response has its status and code", async () => {
  const expected = { name: "ApiError", status: 422, code: "weaker_than_policy" };
  await assert.rejects(earkey.createChallenge({ user_id: USER_ID, purpose: "verify", target_fmr: 0.01 }), expected);
  await assert.rejects(
    earkey.api.GET("/verifications/{verification_id}", { params: { path: { verification_id: "0" } } }),
    {
      status: 404,
    },
  );
});

test("deleteProfile keeps the user, and deleteUser erases them", async () => {
  const [profile] = (await earkey.unlockUser(USER_ID)).profiles;
  await assert.rejects(earkey.deleteSample(USER_ID, profile!.samples[0]!.id), { code: "enrolled_sample" });
  await earkey.deleteProfile(USER_ID, "left");
  await assert.rejects(earkey.deleteProfile(USER_ID, "default"), { code: "last_profile" });
  await earkey.deleteUser(USER_ID);
  await assert.rejects(earkey.getUser(USER_ID), { code: "unknown_user" });
});
