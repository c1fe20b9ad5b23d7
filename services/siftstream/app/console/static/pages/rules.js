import { h } from "../lib/dom.js";
import { count, counted, finePercent, percent } from "../lib/format.js";
import { badge, card, command, empty, meter, note, table, text, tiles } from "../lib/parts.js";
import { loadChosen, loadOwn, runTools, withResult } from "../lib/scheduled.js";

const DECISIONS_NAMED = 4;

export default {
  title: "Rules",
  about: "Readable rules mined from rows, gaps and all.",
  lane: "rules",
  load: ({ collection }) => loadChosen("rules", collection),
  tools: runTools,
  view(run) {
    const advice = "Send a table whose last column is the decision. Cells may be missing.";
    const nothing = empty("No rules yet", advice, command("send rules.records table.csv"));
    return withResult(run, "row", nothing, (result) => mined(result, "Rows", "Accuracy"));
  },
};

export const whySpam = {
  title: "Why spam",
  about: "What marks spam out apart from its words: sender, link, length and hour.",
  lane: "rules",
  load: () => loadOwn("rules", "why-spam"),
  tools: runTools,
  view(run) {
    const advice = "They are mined from a sample of the filter's verdicts.";
    const nothing = empty("No rules yet", advice, command("send sms.inbound messages.csv"));
    return withResult(run, "verdict", nothing, (result) =>
      mined(result, "Verdicts sampled", "Agrees with the filter"),
    );
  },
};

function premise(rule) {
  return h("bdi.premise", { class: rule.conditions.length ? "strong" : "muted" }, rule.premise);
}

function mined({ rules, rows, decisions, attributes, notes, ...result }, rowsLabel, accuracyLabel) {
  const commonest = Object.entries(decisions).sort(([, one], [, other]) => other - one);
  const shares = commonest
    .slice(0, DECISIONS_NAMED)
    .map(([name, size], place) => [place > 0 && ", ", `${percent(size / rows)}\u00a0`, text(name)]);
  return [
    tiles(
      {
        label: "Rules",
        value: count(rules.length),
        detail: `using ${counted(Object.keys(attributes).length, "attribute")}`,
      },
      { label: rowsLabel, value: count(rows), detail: shares },
      {
        label: accuracyLabel,
        value: finePercent(result.training_accuracy),
        detail: "on the rows that were mined",
      },
    ),
    card(
      "In order",
      { about: "The first rule that holds decides." },
      table(
        [
          ["", ({ rule }) => h("span.muted", rule), "index"],
          ["If", premise, "wide"],
          [
            "Then",
            ({ decision }) =>
              badge(
                text(String(decision)),
                ["spam", "ham"].includes(decision) ? decision : "accent",
              ),
          ],
          [
            "Confidence",
            ({ confidence }) => [finePercent(confidence), meter(confidence)],
            "number",
          ],
          ["Rows", ({ support }) => [count(support), meter(support / rows)], "number optional"],
        ],
        rules,
        ({ rule }) => rule,
      ),
      notes.map((line) => note(text(line))),
    ),
  ];
}
