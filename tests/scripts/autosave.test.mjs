import assert from "node:assert/strict";
import { test } from "node:test";
import { BrowserStorage } from "./browser_storage.mjs";
import { Tab, World } from "./world.mjs";

const RUNS = Number(process.env.AUTOSAVE_RUNS ?? 300);
const STEPS = 120;

/** Park and Miller's generator. */
function generator(seed) {
  let state = seed * 7919;
  const next = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  return { chance: (p) => next() < p, pick: (items) => items[Math.floor(next() * items.length)] };
}

async function save(tab, value, choice) {
  tab.confirm("a", value);
  tab.autosave.send();
  await tab.world.finish(choice);
}

const stored = (world) => world.server.rows.get("a").value;

/** "Saved" is true if each value confirmed in the tab has been stored, or has given way to a later one. */
function assertSaved(tab) {
  const { confirmed, server } = tab.world;
  for (const { key, turn } of confirmed.filter((each) => each.tab === tab)) {
    assert.ok(
      server.commits.some((each) => each.key === key && each.turn >= turn),
      "“Saved” is false",
    );
  }
}

/** Edits, reloads and a bad network at random. Few values are used, so that they often coincide. */
async function runAtRandom(seed, devices, tabsEach) {
  const { chance, pick } = generator(seed);
  const world = new World();
  const browsers = Array.from({ length: devices }, () => new BrowserStorage());
  const tabs = browsers.flatMap((browser) => Array.from({ length: tabsEach }, () => new Tab(world, browser)));
  const rendered = new Map();
  const act = (tab, place) => ({
    confirm: () => tab.isAsking || tab.confirm(pick(["a", "b"]), pick([1, 2, 3])),
    send: () => tab.autosave.send(),
    spendTime: () => tab.autosave.amend(pick(["a", "b"]), { ms: world.clock }),
    catchUp: () => tab.autosave.catchUp(),
    reload: () => {
      if (rendered.has(tab)) tabs[place] = tab.reload(rendered.get(tab));
      else rendered.set(tab, [...world.server.rows.values()]); // the page arrives some steps later
    },
    reopen: () => {
      tab.close();
      tabs[place] = new Tab(world, tab.browser);
    },
  });
  const acts = ["confirm", "confirm", "confirm", "send", "send", "spendTime", "catchUp", "reload", "reopen"];

  for (let step = 0; step < STEPS; step++) {
    if (world.events.length && chance(0.65)) {
      const how = { lost: chance(0.2), late: chance(0.1), choice: pick(["mine", "theirs"]) };
      await world.fire(pick(world.events), how);
    } else {
      const tab = pick(tabs);
      act(tab, tabs.indexOf(tab))[pick(acts)]();
    }
    for (const tab of tabs) {
      if (tab.state === "saved") assertSaved(tab);
      for (const [key, value] of tab.shown)
        assert.equal(value, tab.autosave.latest(key)?.value, "stale screen");
    }
  }

  for (const _ of ["to send", "to take in what the others sent"]) {
    for (const tab of tabs) tab.autosave.catchUp();
    await world.finish(pick(["mine", "theirs"]));
  }
  for (const key of ["a", "b"]) {
    const meant = world.confirmed.findLast((each) => each.key === key)?.value;
    assert.equal(world.server.rows.get(key)?.value, meant, "the last value confirmed is not the one stored");
    for (const tab of tabs) assert.equal(tab.shown.get(key), meant, "a tab has not caught up");
  }
  for (const browser of browsers) assert.deepEqual(Object.keys(browser), []);
  return world;
}

async function forEachSeed(run) {
  for (let seed = 1; seed <= RUNS; seed++) {
    await run(seed).catch((cause) => Promise.reject(new Error(`Seed ${seed}: ${cause.message}`, { cause })));
  }
}

test("one tab stores the last value confirmed, and never has to ask", () =>
  forEachSeed(async (seed) => assert.deepEqual((await runAtRandom(seed, 1, 1)).questions, [])));

test("two devices store the last value confirmed", () => forEachSeed((seed) => runAtRandom(seed, 2, 1)));

test("two tabs on each of two devices store the last value confirmed", () =>
  forEachSeed((seed) => runAtRandom(seed, 2, 2)));

test("giving the old value again, after another device changed it, asks with both values", async () => {
  const world = new World();
  const first = new Tab(world, new BrowserStorage());
  await save(first, 0.4);
  await save(new Tab(world, new BrowserStorage()), 0.9);
  await save(first, 0.4, "mine");
  assert.deepEqual([world.questions, stored(world), first.state], [[[0.4, 0.9]], 0.4, "saved"]);
});

test("a save whose reply was never heard gives way to a later one without a question", async () => {
  const world = new World();
  const phone = new Tab(world, new BrowserStorage());
  phone.confirm("a", 1);
  phone.autosave.send();
  phone.close();
  await world.finish();
  await save(new Tab(world, new BrowserStorage()), 2);
  const reopened = new Tab(world, phone.browser);
  await world.finish();
  assert.deepEqual([world.questions, stored(world), reopened.shown.get("a")], [[], 2, 2]);
});

test("time spent is stored without a new revision, and gives way to another answer", async () => {
  const world = new World();
  const tab = new Tab(world, new BrowserStorage());
  const spend = async (ms) => {
    tab.autosave.amend("a", { ms });
    tab.autosave.send();
    await world.finish();
  };
  await save(tab, 1);
  await spend(700);
  assert.deepEqual(world.server.rows.get("a"), { key: "a", value: 1, turn: 0, ms: 700, revision: 1 });
  await save(new Tab(world, new BrowserStorage()), 2);
  await spend(900);
  assert.deepEqual([world.questions, stored(world), tab.shown.get("a")], [[], 2, 2]);
});

/** A browser with two saves that wait in the first release's format, which has no writer. */
function withOldSaves() {
  const browser = new BrowserStorage();
  for (const revision of [1, 2]) {
    const id = `1700000000000-00000${revision}-x`;
    const save = { key: "a", value: revision / 10, ms: 5, revision };
    browser.setItem(`elicitlab waiting ${id}`, JSON.stringify({ id, line: "x", base: null, save }));
  }
  return browser;
}

test("saves that the first release left unsent are stored, but not over another answer unasked", async () => {
  const world = new World();
  const { browser } = new Tab(world, withOldSaves());
  await world.finish();
  assert.deepEqual([world.questions, stored(world), Object.keys(browser)], [[], 0.2, []]);

  const other = new World();
  await save(new Tab(other, new BrowserStorage()), 0.9);
  new Tab(other, withOldSaves());
  await other.finish("theirs");
  assert.deepEqual([other.questions, stored(other)], [[[0.2, 0.9]], 0.9]);
});

test("a refused save is never called saved, and is kept unless it can never succeed", async () => {
  for (const isFinal of [false, true]) {
    const world = new World();
    const tab = new Tab(world, new BrowserStorage());
    world.server.post = () => ({ kind: "refused", reason: "No.", isFinal });
    tab.confirm("a", 1);
    const sent = tab.autosave.send();
    await world.finish();
    assert.deepEqual([await sent, tab.state, tab.refusals], [false, "refused", ["No."]]);
    assert.equal(Object.keys(tab.browser).length, isFinal ? 0 : 1);
  }
});
