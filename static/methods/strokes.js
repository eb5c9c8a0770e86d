/** Tells a stroke that sets a value from one that scrolls the page. */

const SLOP_PX = 10;

/**
 * @typedef {object} StrokeListener
 * @property {(press: PointerEvent) => void} begin The stroke is known to be no scroll.
 * @property {(event: PointerEvent) => void} move
 * @property {() => void} end
 * @property {() => void} cancel The browser has taken the stroke over, so it must leave no trace.
 */

/**
 * The element under a press, or its nearest ancestor, that matches.
 * @param {Event} event
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
export const pressed = (event, selector) => /** @type {Element} */ (event.target).closest(selector);

/**
 * Report the strokes on `surface` that are no scroll.
 *
 * A mouse never scrolls by dragging. A finger or a pen does, so its stroke counts only if it is a tap, sets off
 * sideways, or starts on a handle that moves up and down, which is marked `data-handle="free"`.
 * @param {HTMLElement | SVGElement} surface
 * @param {StrokeListener} listener
 */
export function followStrokes(surface, listener) {
  /** @type {PointerEvent | null} A press that may yet turn out to be a scroll. */
  let undecided = null;
  /** @type {number | null} The pointer that is dragging. */
  let dragging = null;

  /** @param {PointerEvent} press */
  const drag = (press) => {
    [undecided, dragging] = [null, press.pointerId];
    listener.begin(press);
    surface.setPointerCapture(dragging);
  };

  /** @param {TouchEvent} event */
  const keepFromBrowser = (event) => dragging !== null && event.cancelable && event.preventDefault();

  const target = /** @type {GlobalEventHandlers} */ (surface);
  target.addEventListener("pointerdown", (event) => {
    undecided = null;
    if (event.button !== 0 || !event.isPrimary) return;
    if (event.pointerType === "mouse" || pressed(event, "[data-handle=free]")) drag(event);
    else undecided = event;
  });
  target.addEventListener("pointermove", (event) => {
    if (event.pointerId === undecided?.pointerId && isSidewaysDrag(undecided, event)) drag(undecided);
    if (event.pointerId === dragging) listener.move(event);
  });
  // Only the browser knows a tap from the touch that stops a scrolling page, and it clicks for a tap alone.
  target.addEventListener("click", () => {
    if (!undecided) return;
    listener.begin(undecided);
    listener.end();
    undecided = null;
  });
  target.addEventListener("pointercancel", (event) => {
    undecided = null;
    if (event.pointerId !== dragging) return;
    dragging = null;
    listener.cancel();
  });
  target.addEventListener("lostpointercapture", (event) => {
    if (event.pointerId !== dragging || event.target !== surface) return;
    dragging = null;
    listener.end();
  });
  target.addEventListener("mousedown", (event) => event.preventDefault()); // it would take the focus away
  // Chromium would take a quick drag for a fling, and swallow the next tap to stop it.
  target.addEventListener("touchstart", keepFromBrowser, { passive: false });
  target.addEventListener("touchmove", keepFromBrowser, { passive: false });
}

/**
 * On a page that is zoomed in, a sideways stroke may be meant to scroll too, unless it holds a handle.
 * @param {PointerEvent} press
 * @param {PointerEvent} event
 */
function isSidewaysDrag(press, event) {
  const across = Math.abs(event.clientX - press.clientX);
  const down = Math.abs(event.clientY - press.clientY);
  if (Math.hypot(across, down) <= SLOP_PX) return false;
  if (pressed(press, "[data-handle]")) return across > 0.6 * down; // a knob is often pulled across its wheel
  return across > 2 * down && visualViewport.scale < 1.01;
}
