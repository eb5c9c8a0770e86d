/** How a script tells gesture_guard.js, which every participant's page loads, to ignore stray presses. */

/** Call when new content replaces what was on screen. Presses are ignored until the person pauses. */
export function newScreen() {
  dispatchEvent(new Event("newscreen"));
}

/** Call after a press that must not count twice. Only further presses in the same place are ignored. */
export function ignoreRepeats() {
  dispatchEvent(new Event("ignorerepeats"));
}
