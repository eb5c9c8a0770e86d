import assert from "node:assert/strict";
import { test } from "node:test";
import { Store } from "../../static/js/storage.js";
import { BrowserStorage } from "./browser_storage.mjs";

function refuse() {
  throw new Error("The browser refuses.");
}

test("a store lists and clears only its own keys, and passes over damaged values", () => {
  const storage = Object.assign(new BrowserStorage(), { "elicitlab a damaged": "{" });
  const [a, b] = ["a ", "b "].map((prefix) => new Store(() => storage, prefix));
  a.set("y", false);
  a.set("x", { n: 1 });
  b.set("x", 2);
  assert.deepEqual(Object.fromEntries(a.entries()), { x: { n: 1 }, y: false });
  a.clear();
  assert.deepEqual([a.get("x"), b.get("x")], [null, 2]);
});

test("where storage is forbidden or full, values last as long as the page", () => {
  const full = Object.assign(new BrowserStorage(), { "elicitlab a x": "0", setItem: refuse });
  for (const open of [refuse, () => full]) {
    const store = new Store(open, "a ");
    store.set("x", 1);
    assert.deepEqual(store.entries(), [["x", 1]]);
    store.remove("x");
    assert.equal(store.get("x"), null);
  }
});
