/** The dashboard's small behaviours, each switched on by a `data-` attribute. */

import "./forms.js";
import "./live.js";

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

document.addEventListener("click", (event) => {
  const button = /** @type {Element} */ (event.target).closest("button");
  if (button?.matches("[data-copy]")) copy(button);
  if (button?.matches("[data-back]")) history.back();
});
