/** What the graphical methods share: a real slider, two step buttons and a lock for each state. */

import { ignoreRepeats } from "../js/gestures.js";
import { withDecimalMark } from "../js/numbers.js";
import { t } from "../js/page.js";
import { Shares, STEPS } from "./shares.js";
import { followStrokes, pressed } from "./strokes.js";

/** @param {number} value */
const asDecimal = (value) => withDecimalMark((value / STEPS).toFixed(2));

/** @param {Element} row */
const sliderOf = (row) => /** @type {HTMLInputElement} */ (row.querySelector("[type=range]"));

/** @typedef {(values: number[], active: number) => void} Draw Values are hundredths. */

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
   * @param {Draw} draw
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
    sliderOf(this.#rows[this.active]).focus({ preventScroll: true });
  }

  settle() {
    if (this.#unreported) this.#onSet(this.#shares.probabilities);
    this.#unreported = false;
    return true;
  }

  prompt() {
    this.#say(
      matchMedia("(pointer: coarse)").matches
        ? t("Please set the chances first, or tap a handle to keep them as shown.")
        : t("Please set the chances first. To keep them as shown, tap a handle or press the space bar."),
    );
  }

  /**
   * Let a mouse, pen or finger set the active state on `surface`. A stroke that scrolls sets nothing.
   *
   * A press on a `[data-handle]` takes hold of it where it is, so a tap there gives exactly the value shown.
   * A press within a `[data-state]` makes that state the active one.
   * @param {HTMLElement | SVGElement} surface
   * @param {(event: PointerEvent, near: number) => number} valueAt The value, unrounded, under the pointer.
   *   Where a place has several, as on a circle, it is the one nearest to `near`.
   */
  dragOn(surface, valueAt) {
    let grip = 0;
    let reached = 0;
    let before = { values: this.values, answered: this.#answered };
    /** @param {PointerEvent} event */
    const move = (event) => {
      reached = Math.max(0, Math.min(STEPS, valueAt(event, reached) + grip));
      this.#move(reached);
    };
    followStrokes(surface, {
      begin: (press) => {
        before = { values: [...this.values], answered: this.#answered };
        this.#choose(Number(pressed(press, "[data-state]")?.dataset.state ?? this.active));
        const held = pressed(press, "[data-handle]");
        reached = held ? this.values[this.active] : STEPS / 2;
        grip = held ? reached - valueAt(press, reached) : 0;
        move(press);
        this.focus();
      },
      move,
      end: () => this.settle(),
      cancel: () => {
        this.#shares.restore(before.values);
        [this.#answered, this.#unreported] = [before.answered, false];
        this.#render();
      },
    });
  }

  /**
   * @param {Element} row
   * @param {number} state
   */
  #listen(row, state) {
    const slider = sliderOf(row);
    /** @param {number} value */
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
        set(this.values[state] + Number(button.getAttribute("data-step")));
        this.focus();
      });
    }
    const lock = /** @type {HTMLInputElement | null} */ (row.querySelector("[type=checkbox]"));
    lock?.addEventListener("change", () => {
      ignoreRepeats();
      this.#shares.lock(state, lock.checked);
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
      const slider = sliderOf(row);
      const text = this.#format(this.values[state]);
      slider.valueAsNumber = this.values[state];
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
