/** Shows why a form was refused, in the form itself. */

import { controlsOf } from "./form-edits.js";

/**
 * Messages by the name of their field. The name is empty for the form as a whole.
 * @typedef {Record<string, string>} Errors
 */

/**
 * @param {string} className
 * @param {string} textContent
 */
function note(className, textContent) {
  const element = Object.assign(document.createElement("p"), { className, textContent, role: "alert" });
  element.dataset.problem = "";
  return element;
}

/** Take away what the last refusal left on the page. */
export function clearProblems() {
  for (const old of document.querySelectorAll("[data-problem], .field-error")) old.remove();
  for (const control of document.querySelectorAll("[aria-invalid]")) control.removeAttribute("aria-invalid");
}

/**
 * Bring an element into view, opening any section that hides it.
 * @param {Element} element
 */
export function reveal(element) {
  for (const details of document.querySelectorAll("details")) details.open ||= details.contains(element);
  element.scrollIntoView({ block: "nearest" });
}

/**
 * Put a message before an element, such as the button that was pressed.
 * @param {Element} element
 * @param {string} message
 */
export function showBefore(element, message) {
  const notice = note("notice problem", message);
  const row = element.closest(".cluster, .copy, p");
  (row && !row.querySelector("form") && !row.matches("form") ? row : element).before(notice);
  reveal(notice);
}

/**
 * Put each message beside its field, or beside the button if the form shows no such field.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 * @param {Errors} errors
 */
export function showProblems(form, button, errors) {
  clearProblems();
  const controls = controlsOf(form);
  for (const [name, message] of Object.entries(errors).reverse()) {
    const control = controls.find((each) => `${name}.`.startsWith(`${each.name}.`));
    if (!control) {
      showBefore(button?.isConnected ? button : form.lastElementChild, message);
      continue;
    }
    const error = Object.assign(note("field-error", message), { id: `${name}-error` });
    (control.closest(".copy, .choice") ?? control).before(error);
    control.setAttribute("aria-invalid", "true");
    control.setAttribute("aria-describedby", `${control.getAttribute("aria-describedby") ?? ""} ${error.id}`);
    reveal(error);
    control.focus();
  }
}
