import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { asShown, asTyped, percent, readings } from "../../static/js/numbers.js";

const cases = JSON.parse(readFileSync(new URL("numbers.json", import.meta.url)));

function setLanguage(lang) {
  globalThis.document = { documentElement: { lang } };
}

test("a text means what it means to the server", () => {
  for (const [text, values] of Object.entries(cases.readings)) assert.deepEqual(readings(text), values, text);
});

test("a number is written as the server writes it", () => {
  for (const { value, language, typed, shown } of cases.written) {
    setLanguage(language);
    assert.deepEqual([asTyped(value), asShown(value)], [typed, shown]);
  }
});

test("what is written for a field reads back in one way", () => {
  for (const language of ["en", "es"]) {
    setLanguage(language);
    for (let n = -2_000_000; n < 2_000_000; n += 997) {
      assert.deepEqual(readings(asTyped(n / 1000)), [n / 1000]);
    }
  }
});

test("a percentage has the language's decimal mark and no rounding noise", () => {
  setLanguage("es");
  assert.deepEqual([percent(0.025), percent(0.95 - 0.05)], ["2,5%", "90%"]);
});
