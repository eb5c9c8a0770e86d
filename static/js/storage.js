/** JSON values in the browser's storage. Where storage is full or forbidden, they last as long as the page. */

/** @template T */
export class Store {
  #open;
  #prefix;
  /** @type {Map<string, string>} What the browser refused to store, as JSON. */
  #refused = new Map();

  /**
   * @param {() => Storage} open A function, since merely naming a forbidden storage throws.
   * @param {string} prefix Starts every key of this store, and no key of another.
   */
  constructor(open, prefix) {
    this.#open = open;
    this.#prefix = `elicitlab ${prefix}`;
  }

  /**
   * @param {string} key
   * @returns {T | null}
   */
  get(key) {
    const json = this.#refused.get(key) ?? attempt(() => this.#open().getItem(this.#prefix + key));
    return attempt(() => JSON.parse(json)) ?? null;
  }

  /**
   * @param {string} key
   * @param {T} value
   */
  set(key, value) {
    const json = JSON.stringify(value);
    try {
      this.#open().setItem(this.#prefix + key, json);
      this.#refused.delete(key);
    } catch {
      this.#refused.set(key, json);
    }
  }

  /** @param {string} key */
  remove(key) {
    this.#refused.delete(key);
    attempt(() => this.#open().removeItem(this.#prefix + key));
  }

  /** @returns {[string, T][]} Sorted by key. */
  entries() {
    const names = attempt(() => Object.keys(this.#open())) ?? [];
    const own = names.filter((name) => this.owns(name)).map((name) => name.slice(this.#prefix.length));
    return [...new Set([...own, ...this.#refused.keys()])].sort().flatMap((key) => {
      const value = this.get(key);
      return value === null ? [] : [[key, value]];
    });
  }

  clear() {
    for (const [key] of this.entries()) this.remove(key);
  }

  /** @param {string | null} name A whole key, as a `storage` event gives it. */
  owns(name) {
    return name?.startsWith(this.#prefix) ?? false;
  }
}

/**
 * A store that all tabs share, and that outlasts them.
 * @template T
 * @param {string} prefix
 * @returns {Store<T>}
 */
export const localStore = (prefix) => new Store(() => localStorage, prefix);

/**
 * A store of this tab alone, which outlasts a reload.
 * @template T
 * @param {string} prefix
 * @returns {Store<T>}
 */
export const tabStore = (prefix) => new Store(() => sessionStorage, prefix);

/**
 * @template T
 * @param {() => T} action
 * @returns {T | undefined} Nothing if the action throws.
 */
function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}
