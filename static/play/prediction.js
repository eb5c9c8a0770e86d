/** The prediction game. The names come from an uploaded network, so they are only ever set as text. */

import { pageData, t } from "../js/page.js";
import { confetti, pop } from "./effects.js";
import { play } from "./turns.js";

const TONES = 6;
const CONFETTI_PX = 70; // clear of the facts, which are there to be read
/** @typedef {{label: string, states: string[]}} Variable */
/** @type {{case: Variable[], target: Variable}} */
const { case: variables, target } = pageData("game");
const values = [...document.querySelectorAll("#case dd")];
const buttons = [...document.querySelectorAll("#choices button")];
const answer = document.getElementById("answer");
const verdict = document.getElementById("verdict");

/** @param {import("./turns.js").Situation} situation */
function showState({ step, state }) {
  const number = t("Case {number}", { number: step });
  document.getElementById("case-number").textContent = number;
  for (const [at, value] of values.entries()) {
    value.firstChild.textContent = variables[at].states[state[at]];
    value.className = `tone-${state[at] % TONES}`;
    pop(value, 0.94);
  }
  answer.firstChild.textContent = "?";
  answer.className = "";
  verdict.classList.add("past");
  for (const button of buttons) button.classList.remove("true", "false");
  const facts = variables.map(({ label, states }, at) => `${label}: ${states[state[at]]}.`);
  return [`${number}.`, ...facts].join(" ");
}

/** @type {import("./turns.js").Scene["showOutcome"]} */
function showOutcome({ step, choice, outcome, success }) {
  const names = { number: step, outcome: target.states[outcome], choice: target.states[choice] };
  const words = success
    ? t("Case {number}: correct, it was “{outcome}”.", names)
    : t("Case {number}: you chose “{choice}”, but it was “{outcome}”.", names);
  answer.firstChild.textContent = names.outcome;
  answer.className = success ? "good" : "revealed";
  verdict.textContent = words;
  verdict.classList.remove("past");
  buttons[outcome].classList.add("true");
  buttons[choice].classList.toggle("false", !success);
  pop(answer);
  if (success) confetti(buttons[choice], CONFETTI_PX);
  return { words, tune: success ? "hit" : "miss" };
}

play({ showState, showOutcome });
