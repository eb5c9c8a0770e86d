/** Moving between the screens of one page: the practice, the questions and the review before leaving. */

import { newScreen } from "../js/gestures.js";
import { byId } from "./dom.js";

const STEPPING_MS = "250"; // longer than the gap in a double tap
const questionCard = () => byId("next").closest("section");

/**
 * Present a new question.
 * @param {{isFirst: boolean, isAnswered: boolean}} question Back, and Next on a question that has its answer,
 *   change nothing, so they can be pressed in quick succession.
 */
export function showQuestion({ isFirst, isAnswered }) {
  questionCard().hidden = false;
  byId("finished").hidden = true;
  byId("back").toggleAttribute("disabled", isFirst);
  byId("back").dataset.repeatable = STEPPING_MS;
  if (isAnswered) byId("next").dataset.repeatable = STEPPING_MS;
  else delete byId("next").dataset.repeatable;
  byId("place").scrollIntoView({ block: "nearest" });
  newScreen();
}

/** Present the review card. The focus goes to its heading, so that another Enter cannot make the answers final. */
export function showReview() {
  questionCard().hidden = true;
  byId("finished").hidden = false;
  byId("finished-heading").focus({ preventScroll: true });
  scrollTo(0, 0);
  newScreen();
}
