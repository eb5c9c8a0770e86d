/** Keeps Back, Forward and reload truthful on a participant's pages. */

import { localStore, tabStore } from "../js/storage.js";

// This makes the entry of a page that answered a form an ordinary one, so a reload sends nothing again.
history.replaceState(history.state, "");

// A page that the browser kept in memory may show someone who has since been forgotten, or has withdrawn.
addEventListener("pageshow", (event) => {
  if (!event.persisted) return;
  document.body.hidden = true;
  location.reload();
});

// What the browser stores for someone is cleared only on the page which says that they have left. A form that
// is refused, or never arrives, must not cost them answers that are still waiting to be sent.
/** @type {import("../js/storage.js").Store<string>} */
const leaving = tabStore("leaving ");
const leaver = leaving.get("path");
leaving.clear();
if (leaver && document.querySelector("[data-has-left]")) {
  for (const store of [localStore, tabStore]) store(leaver).clear();
}

addEventListener("submit", (event) => {
  const { keyTag, clears } = /** @type {HTMLFormElement} */ (event.target).dataset;
  if (keyTag) history.replaceState({ keyTag }, "");
  if (clears) leaving.set("path", clears);
});

// Only the entry on which someone agreed holds their key's tag. Opening the link anew makes an entry without it.
for (const part of /** @type {NodeListOf<HTMLElement>} */ (
  document.querySelectorAll("[data-shown-for-key], [data-hidden-for-key]")
)) {
  const { shownForKey, hiddenForKey } = part.dataset;
  if ((shownForKey ?? hiddenForKey) === history.state?.keyTag) part.hidden = !shownForKey;
}
