/**
 * Sends every dashboard form that posts, without leaving its page until it has acted.
 *
 * So a refusal or an expired sign-in loses nothing, and the browser's history holds no form for a reload to
 * repeat. When the server answers with the page itself, its `main` takes the place of the present one, and
 * `document` gets a `pagechange` event.
 */

import { withCohort } from "./cohort.js";
import { carryEdits, counterpart, isUnsaved } from "./form-edits.js";
import { clearProblems, reveal, showProblems } from "./form-problems.js";
import { bodyOf, request } from "./form-request.js";

const OTHER_EDITS = "You have unsaved changes elsewhere on this page. Go on and lose them?";
const CONFLICT = 409;

const newKey = () => crypto.getRandomValues(new Uint8Array(32)).join("-");

/** By this key and the form's content, the server knows a form that it has already acted on. */
let formKey = newKey();
/** @type {"editing" | "sending" | "leaving"} */
let state = "editing";
let latest = 0;

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
const posts = (form, button) =>
  (button?.getAttribute("formmethod") ?? form.getAttribute("method")) === "post";

/** @param {HTMLFormElement} [except] */
const hasUnsaved = (except) => [...document.forms].some((form) => form !== except && isUnsaved(form));

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
async function send(form, button) {
  const action = button?.getAttribute("formaction") ?? form.getAttribute("action") ?? "";
  const address = new URL(action, location.href);
  const body = bodyOf(form, button);
  body.set("form_key", formKey);
  const turn = ++latest;
  state = "sending";
  form.ariaBusy = "true";
  const answer = await request(address.href, body);
  if (answer.location) return leaveFor(withCohort(new URL(answer.location, address)));
  if (turn !== latest) return;
  // If the server cannot tell how an earlier sending ended, it says so. To send again is then a decision.
  if (answer.status === CONFLICT) formKey = newKey();
  state = "editing";
  form.ariaBusy = null;
  if (answer.page) showPage(answer.page, form, answer.status >= 400, address.hash);
  else showProblems(form, button, answer.errors);
}

/** @param {URL} address */
function leaveFor(address) {
  state = "leaving";
  const isHere = address.pathname === location.pathname && address.search === location.search;
  location.assign(address);
  if (isHere && address.hash) location.reload(); // a change of fragment alone loads nothing
}

/**
 * Show the page as the server sent it back, with all that was typed, chosen and opened in the present one.
 * @param {Document} page
 * @param {HTMLFormElement} sent
 * @param {boolean} isRefused
 * @param {string} fragment
 */
function showPage(page, sent, isRefused, fragment) {
  const [main, fresh] = [document.getElementById("main"), page.getElementById("main")];
  const summaryOf = (/** @type {Element} */ details) => details.querySelector("summary")?.textContent;
  const opened = [...main.querySelectorAll("details[open]")].map(summaryOf);
  for (const details of fresh.querySelectorAll("details"))
    details.open ||= opened.includes(summaryOf(details));
  const pairs = [...main.querySelectorAll("form")].map((form) => [form, counterpart(form, page)]);
  for (const [form, twin] of pairs.filter((pair) => pair[1])) {
    carryEdits(form, twin, form === sent && !isRefused);
    // The server has filled the sent form in, so its controls no longer show that they were edited.
    twin.toggleAttribute("data-unsaved", form === sent ? isUnsaved(form) || !isRefused : isUnsaved(form));
  }
  const position = scrollY;
  clearProblems();
  main.replaceWith(fresh);
  scrollTo(0, position);
  document.dispatchEvent(new Event("pagechange"));

  const wanted = ["[aria-invalid=true]", ".field-error", ".notice.problem", "[autofocus]", "#preview"];
  const next =
    wanted.map((selector) => fresh.querySelector(selector)).find(Boolean) ??
    document.getElementById(fragment.slice(1));
  if (next instanceof HTMLElement) {
    if (!next.matches("input, select, textarea, button")) next.tabIndex = -1;
    reveal(next);
    next.focus();
  }
}

// On `window`, so that a page's own listeners come first and can take a form over.
window.addEventListener("submit", (event) => {
  const [form, button] = [/** @type {HTMLFormElement} */ (event.target), event.submitter];
  if (event.defaultPrevented || !posts(form, button)) return;
  event.preventDefault();
  // A script that asks for a newer preview presses no button, and overtakes the one under way.
  if (state === "leaving" || (state === "sending" && button)) return;
  if (button?.dataset.confirm && !confirm(button.dataset.confirm)) return;
  if (button && hasUnsaved(form) && !confirm(OTHER_EDITS)) return;
  send(form, button);
});

// The second click of a double click may land on the next page, where another button has taken that spot.
window.addEventListener("click", (event) => {
  const button = /** @type {Element} */ (event.target).closest("button");
  if (event.detail > 1 && button?.form && posts(button.form, button)) event.preventDefault();
});

window.addEventListener("beforeunload", (event) => {
  if (state !== "leaving" && hasUnsaved()) event.preventDefault();
});

// Back may bring the page out of the browser's memory as it was before its form acted.
window.addEventListener("pageshow", (event) => {
  if (event.persisted && state === "leaving") location.reload();
});
