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

addEventListener("submit", (event) => {
  const { keyTag, clears } = /** @type {HTMLFormElement} */ (event.target).dataset;
  if (keyTag) history.replaceState({ keyTag }, "");
  if (clears && !event.defaultPrevented) for (const store of [localStore, tabStore]) store(clears).clear();
});

// Only the entry on which someone agreed holds their key's tag. Opening the link anew makes an entry without it.
for (const part of /** @type {NodeListOf<HTMLElement>} */ (
  document.querySelectorAll("[data-shown-for-key], [data-hidden-for-key]")
)) {
  const { shownForKey, hiddenForKey } = part.dataset;
  if ((shownForKey ?? hiddenForKey) === history.state?.keyTag) part.hidden = !shownForKey;
}
