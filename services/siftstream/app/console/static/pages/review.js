import { action } from "../lib/actions.js";
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, counted, percent } from "../lib/format.js";
import { keyOf, origin, placeOf, teach } from "../lib/messages.js";
import { card, command, empty, note, tiles } from "../lib/parts.js";
import { redraw } from "../lib/session.js";

// The filter chooses its next questions from the answers so far.
const QUESTIONS_AT_ONCE = 10;
const MOST_SKIPPED = 150;

let questions = [];
let skipped = [];
const answering = new Set();

export default {
  title: "Review",
  about: "The messages whose labels teach the filter most. A hundred answers go a long way.",
  lane: "sms",
  async load() {
    if (!questions.length) {
      await Promise.allSettled(answering);
      const { messages } = await get("sms/review", { limit: QUESTIONS_AT_ONCE + skipped.length });
      if (!questions.length) questions = messages.filter((it) => !skipped.includes(keyOf(it)));
    }
    return get("sms/review/progress");
  },
  leave: () => (questions = []),
  view: (progress) => [headline(progress), question(questions[0])],
};

function headline({ answers, tested, model_right: untaught, filter_right: taught }) {
  const share = (right) => (tested ? percent(right / tested) : "–");
  return tiles(
    { label: "Answers", value: count(answers), detail: "in force on every worker" },
    {
      label: "Predicted now",
      value: share(taught),
      detail: `of ${counted(tested, "answer")}, each left out in turn`,
    },
    { label: "Predicted untaught", value: share(untaught), detail: "by the model alone" },
  );
}

function question(message) {
  if (!message) {
    const advice = "Questions come from recent traffic, one for each kind of message.";
    return empty("Nothing to ask just now", advice, command("send sms.inbound messages.csv"));
  }
  const choice = (label, key, work) =>
    h(
      "button",
      { key: `${keyOf(message)} ${key}`, "aria-keyshortcuts": key, onclick: action(work) },
      label,
      h("kbd", { "aria-hidden": "true" }, key),
    );
  const skip = () => {
    skipped = [keyOf(questions.shift()), ...skipped].slice(0, MOST_SKIPPED);
  };
  return card(
    "Is this spam?",
    {},
    h(
      "div.body.question",
      h("blockquote", { dir: "auto", "aria-live": "polite" }, message.text),
      origin(message),
      h(
        "div.tools",
        choice("Genuine", "G", () => answer(message, "ham")),
        choice("Spam", "S", () => answer(message, "spam")),
        choice("Skip", "K", skip),
      ),
    ),
    note("These are the hardest messages, so the filter does better on the rest of the traffic."),
  );
}

/** The next question shows at once; this one comes back if its answer is lost or undone. */
async function answer(message, label) {
  questions.shift();
  redraw();
  const storing = teach({ ...placeOf(message), label });
  answering.add(storing);
  try {
    const outcome = await storing;
    const undo = () => outcome.undo().then((said) => questions.unshift(message) && said);
    return { ...outcome, undo };
  } catch (error) {
    questions.unshift(message);
    throw error;
  } finally {
    answering.delete(storing);
  }
}
