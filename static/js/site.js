/** The dashboard's small behaviours, each switched on by a `data-` attribute. */

import { clearProblems, showBefore } from "./form-problems.js";
import { request } from "./form-request.js";
import "./forms.js";
import "./live.js";

const SAVING_MS = 60_000; // how long the browser has to start saving a download

/** @param {number} ms */
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** @param {HTMLElement} button */
async function copy(button) {
  const field = /** @type {HTMLInputElement} */ (document.getElementById(button.dataset.copy));
  field.select();
  // Plain HTTP on a local network has no clipboard API.
  if (navigator.clipboard) await navigator.clipboard.writeText(field.value);
  else document.execCommand("copy");
  button.ariaLive = "polite";
  button.textContent = "Copied";
  await pause(1500);
  button.ariaLive = "off";
  button.textContent = "Copy";
}

/**
 * Save a link's file, or say beside the link why there is none. The browser alone would only report a failure.
 * @param {HTMLAnchorElement} link
 */
async function download(link) {
  link.ariaBusy = "true";
  const { file, errors } = await request(link.href);
  link.ariaBusy = null;
  clearProblems();
  if (!file) return showBefore(link, Object.values(errors).join(" "));
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: link.download || file.name }).click();
  await pause(SAVING_MS);
  URL.revokeObjectURL(href);
}

document.addEventListener("click", (event) => {
  const link = /** @type {Element} */ (event.target).closest("a");
  if (link?.matches("[download]")) {
    event.preventDefault();
    if (!link.ariaBusy) download(link);
  }
  const button = /** @type {Element} */ (event.target).closest("button");
  if (button?.matches("[data-copy]")) copy(button);
  if (button?.matches("[data-back]")) history.back();
});
