/**
 * What a method's script does. It exports `mount(root, options)`, which brings one copy of its template to
 * life for one row, and returns a `Widget`.
 *
 * @typedef {object} Options
 * @property {number[] | null} saved The row's answer so far.
 * @property {number[] | null} start What to show while there is none.
 * @property {(probabilities: number[]) => void} onSet Call when the subject has set the row, and never before.
 * @property {string[] | null} [draft] What `onDraft` was last given, if the row has not been set since.
 * @property {(texts: string[] | null) => void} [onDraft] Call with text that is typed but not set, to keep it
 *   through a reload; or with null when there is none.
 *
 * @typedef {object} Widget
 * @property {() => void} focus
 * @property {() => boolean} settle Pass on what is half done. False, with the reason shown, if that is no answer.
 * @property {() => void} prompt Say how to answer, to someone who tried to go on without.
 *
 * @typedef {{mount: (root: HTMLElement, options: Options) => Widget}} Method
 */

/**
 * Mount a copy of a `<template>` in place of what `holder` holds.
 * @param {Method} method
 * @param {HTMLTemplateElement} template
 * @param {HTMLElement} holder
 * @param {Options} options
 * @returns {Widget}
 */
export function mountCopy(method, template, holder, options) {
  const root = /** @type {HTMLElement} */ (document.importNode(template.content, true).firstElementChild);
  holder.firstElementChild?.setAttribute("inert", ""); // so that its losing the focus sets nothing
  holder.replaceChildren(root);
  return method.mount(root, options);
}
