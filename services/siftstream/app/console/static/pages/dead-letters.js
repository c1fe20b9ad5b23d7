import { get, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, counted, sentence, sum } from "../lib/format.js";
import { matching, pageOf, pager, searchBox } from "../lib/lists.js";
import {
  ago,
  badge,
  button,
  card,
  command,
  empty,
  meter,
  note,
  table,
  text,
} from "../lib/parts.js";
import { link } from "../lib/session.js";

const LETTERS_A_PAGE = 25;

/** Replays or dismisses the chosen letters, and says what became of them. */
async function settle(verb, chosen) {
  const byOutcome = Map.groupBy(
    await post(`dead-letters/${verb}`, undefined, chosen),
    (it) => it.outcome,
  );
  const said = [...byOutcome].map(
    ([outcome, rows]) =>
      `${sentence(outcome)}: ${counted(sum(rows.map(({ letters }) => letters)), "letter")}.`,
  );
  if (byOutcome.has("replayed")) said.push("Any that fail again come back here.");
  return said.join(" ") || "No such letter is waiting.";
}

const replayButton = (label, chosen, kind) => button(label, () => settle("replay", chosen), kind);

function dismissButton(label, chosen, what) {
  const question = `Dismiss ${what}? A dismissed letter is never replayed.`;
  return button(label, () => confirm(question) && settle("dismiss", chosen));
}

export default {
  title: "Dead letters",
  about: "Records that a lane refused. Mend the cause, then give each one more try.",
  load: ({ lane, cause }) => get("dead-letters", { lane, cause }),
  tools: ({ letters }) => letters > 0 && replayButton("Replay all", {}, "primary"),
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

function newest({ newest }, { lane, cause, search }) {
  const tools = [
    cause && [
      replayButton("Replay these", { lane, cause }),
      dismissButton("Dismiss these", { lane, cause }, "every letter of this cause"),
      h("a", { href: link("dead-letters") }, "Show every cause"),
    ],
    searchBox("Search"),
  ];
  const found = matching(newest, search, ({ detail, key, value }) => [detail, key, value]);
  return card(
    "Newest",
    { about: "Codes in an SMS are masked.", tools, shows: cause && `${lane} ${cause}` },
    found.length
      ? h("ul.rows", pageOf(found, LETTERS_A_PAGE).map(letter))
      : note("None of the newest letters matches."),
    pager(found.length, LETTERS_A_PAGE),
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
    h("div.tools", replayButton("Replay", { id }), dismissButton("Dismiss", { id }, "this letter")),
  );
}
