/** What the server puts in a page for its scripts. */

/**
 * The value of a `<script type="application/json">`.
 * @param {string} id
 */
export function pageData(id) {
  return JSON.parse(document.getElementById(id)?.textContent ?? "null");
}

/** @type {Record<string, string>} */
const catalogue = pageData("script-messages") ?? {};

/**
 * Translate a message, and fill in each `{name}` in it.
 * @param {string} message A literal, so that it can be extracted.
 * @param {Record<string, string | number>} [values]
 * @returns {string}
 */
export function t(message, values = {}) {
  return (catalogue[message] ?? message).replace(/\{(\w+)\}/g, (_, name) => String(values[name]));
}
