import { h } from "../lib/dom.js";
import { count, counted, finePercent, percent } from "../lib/format.js";
import { matching, pageOf, pager, searchBox } from "../lib/lists.js";
import { badge, card, command, empty, meter, note, table, text, tiles } from "../lib/parts.js";
import { loadChosen, loadOwn, runTools, withResult } from "../lib/scheduled.js";

const [DECISIONS_NAMED, RULES_A_PAGE] = [4, 25];
// A longer decision is wrapped as text.
const LONGEST_BADGE = 24;

export default {
  title: "Rules",
  about: "Readable rules mined from rows, gaps and all.",
  lane: "rules",
  load: ({ collection }) => loadChosen("rules", collection),
  tools: runTools,
  view(run, { search }) {
    const advice = "Send a table whose last column is the decision. Cells may be missing.";
    const nothing = empty("No rules yet", advice, command("send rules.records table.csv"));
    return withResult(run, "row", nothing, (result) =>
      mined(result, search, {
        rows: "Rows",
        accuracy: "Accuracy",
        basis: "on the rows that were mined",
      }),
    );
  },
};

export const whySpam = {
  title: "Why spam",
  about: "What marks spam out apart from its words: sender, link, length and hour.",
  lane: "rules",
  load: () => loadOwn("rules", "why-spam"),
  tools: runTools,
  view(run, { search }) {
    const advice = "They are mined from a sample of the filter's verdicts.";
    const nothing = empty("No rules yet", advice, command("send sms.inbound messages.csv"));
    return withResult(run, "verdict", nothing, ({ sample, ...result }) => [
      mined(result, search, {
        rows: "Verdicts tested",
        accuracy: "Agrees with the filter",
        basis: "on verdicts that were not mined",
      }),
      sample.tested &&
        note(
          `${count(sample.sampled)} of ${sample.sampled < sample.verdicts ? "about " : ""}${counted(sample.verdicts, "verdict")} were sampled. `,
          "Rules are mined from half of them, and shown only if they hold on the other half.",
        ),
    ]);
  },
};

function premise(rule) {
  return h("bdi.premise", { class: rule.conditions.length ? "strong" : "muted" }, rule.premise);
}

function conclusion({ decision }) {
  const name = String(decision);
  if (name.length > LONGEST_BADGE) return h("bdi.decision", name);
  return badge(text(name), ["spam", "ham"].includes(name) ? name : "accent");
}

function mined({ rules, rows, decisions, attributes, notes, ...result }, search, labels) {
  const found = matching(rules, search, (it) => [it.premise, it.decision]);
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
      { label: labels.rows, value: count(rows), detail: shares },
      {
        label: labels.accuracy,
        value: finePercent(result.training_accuracy),
        detail: labels.basis,
      },
    ),
    card(
      "In order",
      { about: "The first rule that holds decides.", tools: searchBox("Search") },
      table(
        [
          ["", ({ rule }) => h("span.muted", rule), "index"],
          ["If", premise, "wide"],
          ["Then", conclusion],
          [
            "Confidence",
            ({ confidence }) => [finePercent(confidence), meter(confidence)],
            "number",
          ],
          ["Rows", ({ support }) => [count(support), meter(support / rows)], "number optional"],
        ],
        pageOf(found, RULES_A_PAGE),
        ({ rule }) => rule,
      ),
      !found.length && note("None matches the search."),
      pager(found.length, RULES_A_PAGE),
      notes.map((line) => note(text(line))),
    ),
  ];
}
