/** What the graphical methods share: a real slider, two step buttons and a lock for each state. */

import { withDecimalMark } from "../js/numbers.js";
import { t } from "../js/page.js";
import { Shares, STEPS } from "./shares.js";

/** @param {number} value */
const asDecimal = (value) => withDecimalMark((value / STEPS).toFixed(2));

/** A `Widget`, over the markup of the `legend` macro. A method adds a picture, and the dragging of it. */
export class Sliders {
  /** The state that was chosen last. */
  active = 0;
  #root;
  #rows;
  #shares;
  #draw;
  #format;
  #onSet;
  #answered;
  #unreported = false;

  /**
   * @param {HTMLElement} root
   * @param {import("./contract.js").Options} options
   * @param {(values: number[], active: number) => void} draw Values are hundredths.
   * @param {(value: number) => string} [format] For screen readers, and for studies that show digits.
   */
  constructor(root, { saved, start, onSet }, draw, format = asDecimal) {
    this.#root = root;
    this.#rows = [...root.querySelectorAll(".share")];
    this.#shares = new Shares(saved ?? start);
    this.#answered = saved !== null;
    this.#draw = draw;
    this.#format = format;
    this.#onSet = onSet;
    for (const [state, row] of this.#rows.entries()) this.#listen(row, state);
    this.#render();
  }

  get values() {
    return this.#shares.values;
  }

  focus() {
    this.#rows[this.active].querySelector("[type=range]").focus({ preventScroll: true });
  }

  settle() {
    if (this.#unreported) this.#onSet(this.#shares.probabilities);
    this.#unreported = false;
    return true;
  }

  prompt() {
    this.#say(t("Please set the chances first. To keep them as shown, tap a handle or press the space bar."));
  }

  /**
   * Let a mouse, pen or finger set the active state on `surface`.
   *
   * A press on a `[data-handle]` takes hold of it where it is, so a tap there gives exactly the value shown.
   * A press within a `[data-state]` makes that state the active one.
   * @param {Element} surface
   * @param {(event: PointerEvent, near: number) => number} valueAt The value, unrounded, under the pointer.
   *   Where a place has several, as on a circle, it is the one nearest to `near`.
   */
  dragOn(surface, valueAt) {
    let pointer = null;
    let grip = 0;
    let reached = 0;
    const follow = (event) => {
      if (event.pointerId !== pointer) return;
      reached = Math.max(0, Math.min(STEPS, valueAt(event, reached) + grip));
      this.#move(reached);
    };
    surface.addEventListener("pointerdown", (event) => {
      if (event.button !== 0 || !event.isPrimary) return;
      pointer = event.pointerId;
      this.#choose(Number(event.target.closest("[data-state]")?.dataset.state ?? this.active));
      const held = event.target.closest("[data-handle]");
      reached = held ? this.values[this.active] : STEPS / 2;
      grip = held ? reached - valueAt(event, reached) : 0;
      follow(event);
      surface.setPointerCapture(pointer);
      this.focus();
    });
    surface.addEventListener("mousedown", (event) => event.preventDefault()); // it would take the focus away
    // Chromium would take a quick stroke for a fling, and swallow the next tap to stop it.
    surface.addEventListener("touchstart", (event) => event.preventDefault(), { passive: false });
    surface.addEventListener("pointermove", follow);
    surface.addEventListener("lostpointercapture", (event) => {
      if (event.pointerId !== pointer || event.target !== surface) return;
      pointer = null;
      this.settle();
    });
  }

  /**
   * @param {HTMLElement} row
   * @param {number} state
   */
  #listen(row, state) {
    const slider = row.querySelector("[type=range]");
    const set = (value) => {
      this.#choose(state);
      this.#move(value);
      this.settle();
    };
    slider.addEventListener("focus", () => this.#choose(state));
    slider.addEventListener("input", () => set(slider.valueAsNumber));
    slider.addEventListener("keydown", (event) => {
      if (event.key !== " ") return;
      event.preventDefault();
      set(this.values[state]);
    });
    row.querySelector("label").addEventListener("click", () => this.#choose(state));
    for (const button of row.querySelectorAll("[data-step]")) {
      button.addEventListener("click", () => {
        set(this.values[state] + Number(button.dataset.step));
        this.focus();
      });
    }
    row.querySelector("[type=checkbox]")?.addEventListener("change", (event) => {
      this.#shares.lock(state, event.target.checked);
      this.#say("");
    });
  }

  /** @param {number} state */
  #choose(state) {
    this.active = state;
    this.#render();
  }

  /** @param {number} value */
  #move(value) {
    if (this.#shares.move(this.active, value)) {
      this.#answered = this.#unreported = true;
      this.#say("");
    } else if (this.#shares.isLocked(this.active)) {
      this.#say(t("This one is locked. Unlock it to move it."));
    } else {
      this.#say(t("All the others are locked. Unlock one of them to move this one."));
    }
    this.#render();
  }

  #render() {
    this.#root.classList.toggle("unanswered", !this.#answered);
    this.#rows.forEach((row, state) => {
      const slider = row.querySelector("[type=range]");
      const text = this.#format(this.values[state]);
      slider.value = this.values[state];
      slider.setAttribute(
        "aria-valuetext",
        this.#answered ? text : t("{value}, not set yet", { value: text }),
      );
      row.querySelector(".digits")?.replaceChildren(this.#answered ? text : "–");
      row.classList.toggle("active", state === this.active);
    });
    this.#draw(this.values, this.active);
  }

  /** @param {string} message */
  #say(message) {
    this.#root.querySelector(".message").textContent = message;
  }
}
