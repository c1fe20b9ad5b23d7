// Judges a text that the operator types, and shows the evidence.

import { action, filledIn } from "../lib/actions.js";
import { post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { finePercent, signed } from "../lib/format.js";
import { OPPOSITE, rulings, teach } from "../lib/messages.js";
import { badge, button, card, note, text } from "../lib/parts.js";
import { previewInWords } from "../lib/preview.js";
import { redraw } from "../lib/session.js";

let tried = null;

const weightTone = (weight) => (weight > 0 ? "spam" : "ham");

export function evidenceChip({ feature, weight }) {
  return h("span.chip", text(feature), " ", h("b", { class: weightTone(weight) }, signed(weight)));
}

export function trial() {
  const onsubmit = action(async (fields, form) => {
    const question = filledIn(fields);
    const answer = await post("sms/explain", question);
    const isUnchanged = Object.entries(fields).every(
      ([name, it]) => form.elements[name].value.replaceAll("\r", "") === it.replaceAll("\r", ""),
    );
    tried = isUnchanged ? { question, answer, form } : null;
  });
  // The verdict, and its button, are about the text that was judged.
  const oninput = () => {
    tried = null;
    redraw();
  };
  const box = (name, label) =>
    h("input", { name, placeholder: label, "aria-label": label, autocomplete: "off" });
  return card(
    "Try a message",
    { about: "Nothing is stored or sent." },
    h(
      "form.body.fields",
      { onsubmit, oninput },
      h("textarea", {
        name: "text",
        rows: 4,
        required: true,
        dir: "auto",
        placeholder: "Message",
        "aria-label": "Message",
      }),
      h(
        "div.line",
        box("sender", "Sender"),
        box("customer", "Customer"),
        h("button.primary", "Judge"),
      ),
    ),
    h("div.trial", { "aria-live": "polite" }, tried?.form.isConnected && explanation(tried)),
  );
}

function explanation({ question, answer }) {
  const { verdict, score, reason, threshold, evidence, history, learned } = answer;
  const weights = [
    { feature: "the sender's history", weight: history },
    { feature: "corrections", weight: learned },
    ...evidence,
  ].filter(({ weight }) => weight);
  const strongest = Math.max(...weights.map(({ weight }) => Math.abs(weight)));
  const report = { ...question, label: OPPOSITE[answer.shadow ?? verdict] };
  const correct = async () => {
    const preview = await post("sms/corrections/preview", report);
    const changesOthers = preview.to_spam + preview.to_ham > 0;
    if (changesOthers && !confirm(`${previewInWords(preview)} Teach it?`)) return null;
    tried = null;
    return teach(report);
  };
  return [
    h(
      "div.outcome",
      badge(verdict, verdict),
      !reason &&
        h("span", `${finePercent(score)} likely spam; blocked from ${finePercent(threshold)}`),
      rulings(answer),
      button(`Teach as ${report.label}`, correct),
    ),
    answer.correction && note("Decided by the correction of “", text(answer.correction.text), "”."),
    answer.history_note && note(answer.history_note),
    answer.unfamiliar &&
      note("The text is unlike those that the model knows, so its words count for little."),
    h(
      "ul.weights",
      weights.map(({ feature, weight }) =>
        h(
          "li",
          { class: weightTone(weight) },
          text(feature),
          h("span.balance", { "--share": Math.abs(weight) / strongest }),
          h("b", signed(weight)),
        ),
      ),
    ),
    note("Bars to the right speak for spam."),
  ];
}
