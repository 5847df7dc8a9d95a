import assert from "node:assert/strict";
import { test } from "node:test";
import { describeError, EarkeyError, LOCALES, selectMessages } from "../src/core/index.js";

/** Returns each message's path with its sorted placeholders. */
const listPlaceholders = (value, path = "") =>
  typeof value === "string"
    ? [[path, (value.match(/\{\w+\}/g) ?? []).sort()]]
    : Object.entries(value).flatMap(([key, child]) => listPlaceholders(child, `${path}.${key}`));

test("every locale has the keys and the placeholders of English", () => {
  for (const messages of Object.values(LOCALES))
    assert.deepEqual(listPlaceholders(messages), listPlaceholders(LOCALES.en));
});

test("the first translated language is selected, and English by default", () => {
  const preferences = [["fr-FR", "DE-at", "en"], ["es_MX"], ["ja", "constructor"], []];
  assert.deepEqual(
    preferences.map((languages) => selectMessages(languages).language),
    ["de", "es", "en", "en"],
  );
});

test("describeError never returns the developer's message", () => {
  const { hints, appHints } = LOCALES.en;
  const describe = (code, status, host) =>
    describeError(new EarkeyError({ code, status, detail: "OPERATOR" }), LOCALES.en, host);
  assert.equal(describe("wrong_units", 422), hints.unusable_sample);
  assert.equal(describe("wrong_master_key", 503), hints.unknown);
  assert.equal(describe("camera_denied", undefined, "app"), appHints.camera_denied);
  assert.equal(describeError(new TypeError("OPERATOR"), LOCALES.en), hints.unknown);
});
