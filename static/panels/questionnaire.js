/** The quantile form. It works without this script, which adds the read-back and the safe keeping. */

import { asTyped, readings } from "../js/numbers.js";
import { t } from "../js/page.js";
import { keepTyping } from "./keeping.js";
import { readBack, setting } from "./readback.js";

/** @type {HTMLFormElement | null} */
const form = document.querySelector("#answer");
/** @type {HTMLInputElement[]} In the order in which they are asked. */
const inputs = [...document.querySelectorAll("[data-level]")];

function update() {
  const points = setting.example
    ? setting.levels.map((level, i) => ({ level, value: setting.example[i] }))
    : inputs
        .filter((input) => readings(input.value).length === 1)
        .map((input) => ({ level: Number(input.dataset.level), value: readings(input.value)[0] }));
  readBack(points.sort((a, b) => a.level - b.level));
}

/**
 * @param {HTMLInputElement} input
 * @param {string} text
 */
function enter(input, text) {
  input.value = text;
  input.dispatchEvent(new Event("input", { bubbles: true }));
  input.focus();
}

/**
 * Show a fault beside a field, with buttons for the ways to mend it. With no message, take it away.
 * @param {HTMLInputElement} input
 * @param {string} message
 * @param {string[]} choices
 */
function query(input, message = "", choices = []) {
  const box = input.closest(".quantile").querySelector(".query");
  const buttons = choices.map((text) => {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: text });
    button.className = "button secondary";
    button.addEventListener("click", () => enter(input, text));
    return button;
  });
  box.querySelector("p").textContent = message;
  box.querySelector(".cluster").replaceChildren(...buttons);
  input.setAttribute("aria-invalid", String(Boolean(message)));
}

/** @param {HTMLInputElement} input */
function queryIfAmbiguous(input) {
  const [small, large] = readings(input.value).map(asTyped);
  if (large === undefined) return;
  const message = t("This can be read in two ways. Do you mean {large} or {small}?", { large, small });
  query(input, message, [large, small]);
}

if (form?.method === "post") keepTyping(form);
inputs.forEach((input, place) => {
  queryIfAmbiguous(input);
  input.addEventListener("change", () => queryIfAmbiguous(input));
  input.addEventListener("input", () => {
    query(input);
    update();
  });
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !inputs[place + 1]) return;
    event.preventDefault();
    inputs[place + 1].focus();
  });
  input.parentElement.querySelector(".sign")?.addEventListener("click", () => {
    const text = input.value.trim();
    enter(input, /^[-−–]/.test(text) ? text.slice(1) : `-${text.replace(/^\+/, "")}`);
  });
});
if (setting) {
  update();
  addEventListener("resize", update);
}
