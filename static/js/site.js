/** The dashboard's small behaviours, each switched on by a `data-` attribute. */

import "./forms.js";

const LIVE_MS = 3000;
const JOB_MS = 400;

/** @param {ParentNode} root */
function localiseTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], {
      dateStyle: "medium",
      timeStyle: "short",
    });
  }
}

/** @param {number} ms */
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Keep each `data-live` element as the server would render it now, unless someone is using it. */
async function keepLive() {
  while (document.querySelector("[data-live]")) {
    await pause(LIVE_MS);
    if (document.hidden || document.querySelector("[data-live-switch]:not(:checked)")) continue;
    const response = await fetch(location.href).catch(() => null);
    if (!response?.ok) continue;
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    localiseTimes(fresh);
    for (const part of document.querySelectorAll("[data-live]")) {
      const next = fresh.getElementById(part.id);
      if (next && next.innerHTML !== part.innerHTML && !part.contains(document.activeElement)) {
        part.replaceWith(next);
      }
    }
  }
}

/**
 * Show a job's progress, and reload the page when it ends.
 * @param {HTMLElement} box
 */
async function follow(box) {
  const address = `/api/v1/jobs/${box.dataset.job}`;
  box
    .querySelector("button")
    ?.addEventListener("click", () => fetch(`${address}/cancel`, { method: "POST" }));
  while (box.isConnected) {
    await pause(JOB_MS);
    const response = await fetch(address).catch(() => null);
    if (!response?.ok) continue;
    const job = await response.json();
    box.querySelector("progress").value = job.progress;
    if (job.state === "failed") {
      box.role = "alert";
      box.classList.add("problem");
      box.textContent = job.error;
      return;
    }
    if (job.state === "done" || job.state === "cancelled") return location.reload();
  }
}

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

function start() {
  localiseTimes(document);
  for (const box of document.querySelectorAll("[data-job]")) follow(/** @type {HTMLElement} */ (box));
}

document.addEventListener("click", (event) => {
  const button = /** @type {Element} */ (event.target).closest("button");
  if (button?.matches("[data-copy]")) copy(button);
  if (button?.matches("[data-back]")) history.back();
});

document.addEventListener("pagechange", start);
start();
keepLive();
