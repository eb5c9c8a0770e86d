/** The cat-mouse game. Every picture is in the page from the start, so none is fetched during a turn. */

import { pageData, t } from "../js/page.js";
import { animate, confetti, pop } from "./effects.js";
import { play } from "./turns.js";

const HOP_MS = 260;
const CELEBRATION_MS = 500;
const TUNES = /** @type {const} */ ({ caught: "fanfare", wall: "miss", step: "step" });
const { mouse_cells: mouseCells } = pageData("game");
const garden = document.getElementById("garden");
const cat = /** @type {HTMLElement} */ (garden.querySelector(".piece.cat"));
const mouse = /** @type {HTMLElement} */ (garden.querySelector(".piece.mouse"));
const sign = document.getElementById("sign");

/**
 * Show one picture of a kind, wherever that kind appears.
 * @param {string} kind
 * @param {number} state
 * @returns {string} Its description.
 */
function showPicture(kind, state) {
  const frames = [...garden.querySelectorAll(`[data-pictures="${kind}"]`)];
  for (const frame of frames) {
    for (const [at, picture] of frame.querySelectorAll("img").entries()) picture.hidden = at !== state;
  }
  return frames[0].querySelectorAll("img")[state].alt;
}

/**
 * @param {HTMLElement} piece
 * @param {number} cell
 */
function put(piece, cell) {
  piece.dataset.cell = String(cell);
  piece.style.translate = `${100 * (cell - 1)}%`;
}

/** @param {import("./turns.js").Situation} situation */
function showState({ cell, state: [colour, place, look] }) {
  for (const animation of cat.getAnimations()) animation.finish();
  delete garden.dataset.result;
  delete garden.dataset.side;
  sign.hidden = true;
  put(cat, cell);
  put(mouse, mouseCells[place]);
  showPicture("place", place);
  for (const frame of garden.querySelectorAll(".portraits [data-pictures], .mouse [data-pictures]"))
    pop(frame);
  return t("{cat}, cell {catCell}. {mouse}, cell {mouseCell}.", {
    cat: showPicture("cat", look),
    catCell: cell,
    mouse: showPicture("mouse", colour),
    mouseCell: mouseCells[place],
  });
}

/** @type {import("./turns.js").Scene["showOutcome"]} */
function showOutcome({ cell, outcome, success, landed }) {
  const result = success ? "caught" : landed === cell ? "wall" : "step";
  const direction = showPicture("direction", outcome);
  const remark = { caught: t("Caught!"), wall: t("Bump! A wall."), step: "" }[result];
  garden.dataset.result = result;
  garden.dataset.side = outcome ? "right" : "left";
  sign.querySelector("b").textContent = direction;
  sign.querySelector("small").textContent = remark;
  sign.hidden = false;
  pop(sign);
  hop(cell, landed, outcome ? 1 : -1);
  if (success) confetti(mouse);
  return {
    words: `${direction}. ${remark}`.trim(),
    tune: TUNES[result],
    lingerMs: success ? CELEBRATION_MS : 0,
  };
}

/**
 * At a wall the cat sets off, and bounces back.
 * @param {number} from
 * @param {number} to
 * @param {number} heading
 */
function hop(from, to, heading) {
  put(cat, to);
  const midway = from + heading * (from === to ? 0.35 : 0.5);
  const across = [from, midway, to].map((cell) => `${100 * (cell - 1)}%`);
  animate(cat, { translate: across }, HOP_MS);
  const leap = { translate: ["0 0", "0 -22%", "0 0"], rotate: ["0deg", `${heading * 12}deg`, "0deg"] };
  animate(cat.firstElementChild, leap, HOP_MS);
}

play({ showState, showOutcome });
