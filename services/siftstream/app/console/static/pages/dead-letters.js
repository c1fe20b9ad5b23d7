import { get, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, counted, sum } from "../lib/format.js";
import { ago, badge, card, command, empty, meter, note, table, text } from "../lib/parts.js";
import { action, link } from "../lib/session.js";

const replay = action(async () => {
  const outcomes = await post("dead-letters/replay");
  const total = (wanted) => sum(outcomes.filter(wanted).map(({ letters }) => letters));
  const skipped = outcomes.filter(({ outcome }) => outcome !== "replayed");
  return [
    `Replayed ${counted(
      total(({ outcome }) => outcome === "replayed"),
      "letter",
    )}.`,
    ...skipped.map(({ letters, outcome }) => `Skipped ${count(letters)}: ${outcome}.`),
    "Any that fail again come back here.",
  ].join(" ");
});

export default {
  title: "Dead letters",
  about: "Records that a lane refused. Mend the cause, then give each one more try.",
  load: ({ lane, cause }) => get("dead-letters", { lane, cause }),
  tools: ({ letters }) => letters > 0 && h("button.primary", { onclick: replay }, "Replay all"),
  view(waiting, params) {
    if (!waiting.letters) {
      const advice = "A refused record waits here with its cause. To see those already replayed:";
      return empty("No dead letters are waiting", advice, command("tail dead-letters"));
    }
    return h("div.columns.narrow-first", causes(waiting, params), newest(waiting, params));
  },
};

function causes({ letters, complete, causes }, params) {
  const about = complete
    ? `${counted(letters, "letter")} waiting`
    : `${count(letters)} so far; still counting`;
  return card(
    "Causes",
    { about },
    table(
      [
        ["Lane", ({ lane }) => lane || "–"],
        [
          "Cause",
          ({ lane, cause }) => h("a", { href: link("dead-letters", { lane, cause }) }, text(cause)),
        ],
        ["Letters", (row) => [count(row.letters), meter(row.letters / letters)], "number"],
      ],
      causes,
      ({ lane, cause }) => `${lane} ${cause}`,
      ({ lane, cause }) => lane === params.lane && cause === params.cause,
    ),
  );
}

function newest({ newest }, { cause }) {
  const tools = cause && h("a", { href: link("dead-letters") }, "Show every cause");
  return card(
    "Newest",
    { about: "The digits of an SMS are masked, since it may hold a code.", tools },
    newest.length ? h("ul.rows", newest.map(letter)) : note("No waiting letter has that cause."),
  );
}

const nameAsCode = (piece, place) => (place % 2 ? h("code", piece) : piece);

function letter({ id, cause, detail, topic, partition, offset, time, key, value, truncated }) {
  return h(
    "li.letter",
    { key: id },
    h("p", badge(cause, "warn"), " ", h("bdi.strong", detail.split(/`(\w+)`/).map(nameAsCode))),
    h(
      "p.meta",
      h("span", text(topic), `, partition ${partition}, offset ${offset}`),
      key !== null && h("span", "key ", text(key)),
      time > 0 && ago(time),
    ),
    value ? h("pre", { tabindex: 0 }, value, truncated && "…") : h("p.muted", "It has no value."),
  );
}
