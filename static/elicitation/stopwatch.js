import { tabStore } from "../js/storage.js";

const MAX_MS = 24 * 3600 * 1000; // the server's limit

/** Time per item, which runs for one item at a time and only while the page is visible. */
export class Stopwatch {
  /** @type {import("../js/storage.js").Store<number>} */
  #store;
  #totals;
  /** @type {string | null} */
  #key = null;
  /** @type {number | null} */
  #since = null;

  /** @param {string} scope */
  constructor(scope) {
    this.#store = tabStore(`${scope} time `);
    this.#totals = new Map(this.#store.entries());
    document.addEventListener("visibilitychange", () => this.#lap());
  }

  /**
   * @param {string | null} key Null stops the watch.
   * @param {number} [storedMs] What the server has from earlier visits.
   */
  run(key, storedMs = 0) {
    this.#lap();
    this.#key = key;
    if (key !== null) this.#totals.set(key, Math.max(storedMs, this.#totals.get(key) ?? 0));
  }

  /** @param {string} key */
  ms(key) {
    this.#lap();
    return Math.min(MAX_MS, Math.round(this.#totals.get(key) ?? 0));
  }

  forget() {
    this.#key = null;
    this.#store.clear();
  }

  #lap() {
    const now = performance.now();
    if (this.#key !== null && this.#since !== null) {
      this.#totals.set(this.#key, this.#totals.get(this.#key) + now - this.#since);
      this.#store.set(this.#key, this.#totals.get(this.#key));
    }
    this.#since = document.hidden ? null : now;
  }
}
