/**
 * Makes a new screen ignore the tail of the last gesture: repeated taps, a double click or a held key.
 *
 * After a screen appears, presses are ignored until the person pauses. Each ignored press starts the pause
 * again, so steady tapping never gets through, however long it goes on, and a hint says why. Scrolling always
 * works, and so do other keys and the clicks that a keyboard or a screen reader makes. A mouse does not stray as
 * a finger does, so on a screen that the person has asked for, a click in a new place counts at once.
 *
 * A control that is meant to be pressed again and again, such as Back or a move in the game, has
 * `data-repeatable="MS"`. It needs no pause once the screen is that many milliseconds old.
 *
 * A page that loads, a form that is sent or refused, and a dialog that opens or closes are new screens.
 * Scripts announce others through gestures.js. This is a classic script because a module runs only after
 * the page can already be tapped.
 */
{
  /** The pause before a press in the same place counts. It is longer than a system's double click. */
  const SAME_PLACE_MS = 600;
  /** The pause before a press elsewhere counts. Seeing a new screen and aiming at it takes longer. */
  const ELSEWHERE_MS = 400;
  const SAME_PLACE_PX = { finger: 48, mouse: 16 };
  /** More ignored presses than this are no double or triple tap, and get the hint. */
  const SILENT_PRESSES = 2;
  /** How long after the finger lifts a browser may still send its click. */
  const CLICK_DELAY_MS = 350;

  /** @type {{x: number, y: number} | null} Null until this page is pressed. */
  let lastPress = null;
  let isPressed = false;
  /** @type {string | null} The last key to go down on this page, unless a press has followed it. */
  let lastKey = null;
  /** Whether that key went down before the present screen appeared. */
  let isKeyStale = true;
  /** Whether a click or a key is being handled, so that a screen which appears now was asked for. */
  let isResponding = false;
  /**
   * The pause that is awaited, if any.
   * @type {{shownAt: number, since: number, elsewhereMs: number, wasAsked: boolean, ignored: number} | null}
   */
  let pause = null;
  let hintTimer = 0;
  /** Pointer events before this time belong to an ignored press. */
  let ignoreUntil = 0;

  /** @param {number} elsewhereMs */
  const awaitPause = (elsewhereMs) => {
    const now = performance.now();
    const awaited = { shownAt: now, since: now, elsewhereMs, wasAsked: isResponding, ignored: 0 };
    pause = awaited;
    isKeyStale = true;
    if (isPressed) ignoreUntil = Infinity;
    // Nobody can respond to a screen before it is drawn, which a slow phone does late.
    requestAnimationFrame(() => {
      awaited.shownAt = performance.now();
      awaited.since = Math.max(awaited.since, awaited.shownAt);
    });
  };
  const newScreen = () => awaitPause(ELSEWHERE_MS);

  /** Show the hint until the pause is over. */
  const showHint = () => {
    const { classList } = document.documentElement;
    classList.add("ignoring-presses");
    clearTimeout(hintTimer);
    hintTimer = setTimeout(() => classList.remove("ignoring-presses"), SAME_PLACE_MS);
  };

  /**
   * Whether a press comes before the awaited pause is over. If it does, the pause starts again.
   * @param {Event} event
   * @param {number} pauseMs
   */
  const isTooSoon = ({ timeStamp }, pauseMs) => {
    const isSoon = pauseMs > 0 && timeStamp - pause.since < pauseMs;
    if (isSoon) pause.since = Math.max(pause.since, timeStamp);
    else pause = null;
    if (isSoon && ++pause.ignored > SILENT_PRESSES) showHint();
    return isSoon;
  };

  /** @param {PointerEvent} press */
  const pauseBefore = ({ target, timeStamp, clientX, clientY, pointerType }) => {
    const repeatable = /** @type {Element} */ (target).closest("[data-repeatable]");
    if (repeatable && timeStamp - pause.shownAt >= Number(repeatable.getAttribute("data-repeatable")))
      return 0;
    const isMouse = pointerType === "mouse";
    const distance = lastPress ? Math.hypot(clientX - lastPress.x, clientY - lastPress.y) : 0;
    const repeatsLastPress = lastKey === null && distance <= SAME_PLACE_PX[isMouse ? "mouse" : "finger"];
    if (repeatsLastPress) return SAME_PLACE_MS;
    return isMouse && pause.wasAsked ? 0 : pause.elsewhereMs;
  };

  /** @param {Event} event */
  const swallow = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };

  /** @param {PointerEvent} event */
  const onPointerDown = (event) => {
    const isIgnored = pause !== null && isTooSoon(event, pauseBefore(event));
    ignoreUntil = isIgnored ? Infinity : 0;
    lastPress = { x: event.clientX, y: event.clientY };
    lastKey = null;
    isPressed = true;
    if (isIgnored) swallow(event);
  };

  /** @param {PointerEvent} event */
  const onPointerEnd = (event) => {
    isPressed = false;
    if (ignoreUntil === Infinity) ignoreUntil = event.timeStamp + CLICK_DELAY_MS;
  };

  /** @param {MouseEvent} event A click that no pointer made has a `detail` of 0. */
  const onMouse = (event) => {
    if (event.detail > 0 && event.timeStamp < ignoreUntil) swallow(event);
  };

  /** @param {KeyboardEvent} event */
  const onKeyDown = (event) => {
    if (event.repeat) {
      const pressesAgain = event.key === "Enter" && !(event.target instanceof HTMLTextAreaElement);
      if (isKeyStale || pressesAgain) swallow(event);
    } else if (event.key === " " && lastKey === " " && pause && isTooSoon(event, SAME_PLACE_MS)) {
      swallow(event); // the space bar presses Next, and would then confirm the following widget
    } else {
      lastKey = event.key;
      isKeyStale = false;
    }
  };

  const noteResponding = () => {
    isResponding = true;
    setTimeout(() => {
      isResponding = false;
    });
  };

  addEventListener("pointerdown", onPointerDown, true);
  addEventListener("pointerup", onPointerEnd, true);
  addEventListener("pointercancel", onPointerEnd, true);
  addEventListener("mousedown", onMouse, true);
  addEventListener("click", onMouse, true);
  addEventListener("keydown", onKeyDown, true);
  addEventListener("click", noteResponding, true);
  addEventListener("keydown", noteResponding, true);

  addEventListener("newscreen", newScreen);
  addEventListener("ignorerepeats", () => awaitPause(0));
  addEventListener("submit", newScreen, true);
  addEventListener("invalid", newScreen, true); // the browser scrolls to the field that it refuses
  new MutationObserver((changes) => {
    if (changes.some(({ target }) => target instanceof HTMLDialogElement)) newScreen();
  }).observe(document.documentElement, { subtree: true, attributeFilter: ["open"] });
  newScreen();
}
