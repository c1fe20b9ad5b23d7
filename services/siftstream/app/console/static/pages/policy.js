import { action, filledIn } from "../lib/actions.js";
import { get, post, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { pager, searchBox } from "../lib/lists.js";
import {
  ago,
  badge,
  button,
  card,
  facts,
  field,
  note,
  selection,
  tabs,
  text,
} from "../lib/parts.js";
import { previewOf } from "../lib/preview.js";
import { link, redraw } from "../lib/session.js";

const ENTRIES_A_PAGE = 25;
const VALUES_SHOWN = 10;
// Each condition's label, and an example.
const CONDITIONS = {
  sender: ["Sender", "+44 7700 900123 or HSBC"],
  sender_prefix: ["Sender prefix", "+23480"],
  recipient_prefix: ["Recipient prefix", "+8823"],
  country: ["Recipient's country", "GB"],
  domain: ["Link domain", "parcel-fee.top"],
  number: ["Call-back number", "+44 20 7946 0999"],
  pattern: ["Text pattern", "unpaid (toll|fee)"],
  template: ["Text like", "A whole message"],
  customer: ["Customer", "Any"],
};
const ACTIONS = [
  ["block", "Block"],
  ["allow", "Allow"],
];

let previewed = null;

export default {
  title: "Policy",
  about:
    "What is blocked or allowed, whatever the model says. Every worker follows the same entries.",
  lane: "sms",
  load: ({ search, action, offset }) =>
    get("sms/policy", { search, action, offset, limit: ENTRIES_A_PAGE }),
  leave: () => (previewed = null),
  view: (page, params) => [addition(params), entries(page)],
};

/** An entry as it would be posted again. */
function draftOf(entry) {
  const names = [
    "action",
    ...Object.keys(CONDITIONS),
    "campaign",
    "rate",
    "expires",
    "note",
    "origin",
  ];
  return Object.fromEntries(names.map((name) => [name, entry[name] ?? undefined]));
}

const path = ({ id }) => `sms/policy/${encodeURIComponent(id)}`;

function addition(suggested) {
  const onsubmit = action(async ({ step, ...fields }, form) => {
    const draft = filledIn(fields);
    if (step === "preview") {
      previewed = await post("sms/policy/preview", draft);
      return null;
    }
    const {
      entries: [entry],
      replaced: [replaced],
    } = await post("sms/policy", draft);
    for (const box of form.querySelectorAll("input")) box.value = "";
    previewed = null;
    const undo = async () =>
      void (await (replaced ? post("sms/policy", draftOf(replaced)) : remove(path(entry))));
    const message = replaced
      ? `In force, in place of the earlier ${replaced.action}.`
      : "The entry is in force.";
    return { message, undo };
  });
  const oninput = () => {
    previewed = null;
    redraw();
  };
  const box = ([name, [label, placeholder]]) =>
    field(label, name, { value: suggested[name], placeholder });
  return card(
    "Add an entry",
    {
      about:
        "Every box that you fill in must match. A sender can be forged, so allow only those that your gateway verifies.",
    },
    h(
      "form.body.boxes",
      { onsubmit, oninput },
      Object.entries(CONDITIONS).map(box),
      field("Above, a minute", "rate", { type: "number", min: 1, placeholder: "From the first" }),
      field("Expires", "expires", { placeholder: "Never; or 2h, 7d" }),
      field("Note", "note", { maxlength: 500 }),
      selection("Action", "action", ACTIONS),
      h(
        "div.tools",
        h("button", { name: "step", value: "preview" }, "Preview"),
        h("button.primary", { name: "step", value: "add" }, "Add"),
      ),
    ),
    previewed && previewOf(previewed),
  );
}

function entries({ total, found, entries }) {
  const tools = [
    tabs("action", [
      [null, "All"],
      ["block", "Blocks"],
      ["allow", "Allows"],
    ]),
    searchBox("Search"),
  ];
  return card(
    "Entries",
    {
      about:
        found === total ? counted(total, "entry", "entries") : `${count(found)} of ${count(total)}`,
      tools,
    },
    entries.length
      ? h("ul.rows", entries.map(row))
      : note(total ? "None matches the search." : "None yet."),
    pager(found, ENTRIES_A_PAGE),
  );
}

function row(entry) {
  const { id, rate, expires, expired, hits, last_hit: lastHit } = entry;
  const condition = ([name, [label]]) => {
    const values = [entry[name] ?? []].flat();
    return [label, values.slice(0, VALUES_SHOWN), values.length];
  };
  const removal = async () => {
    await remove(path(entry));
    const undo = async () => void (await post("sms/policy", draftOf(entry)));
    return { message: "The entry is removed.", undo: !expired && undo };
  };
  return h(
    "li.verdict",
    { key: id },
    h("div.call", badge(entry.action, entry.action === "block" ? "bad" : "good")),
    h(
      "div",
      facts(...Object.entries(CONDITIONS).map(condition)),
      entry.note && h("p", text(entry.note)),
      h(
        "p.meta",
        hits
          ? h(
              "span",
              h("a", { href: link("messages", { policy: id, since: "7d" }) }, counted(hits, "hit")),
              ", the last ",
              ago(lastHit),
            )
          : h("span", "No hits"),
        rate && h("span", `above ${count(rate)} a minute`),
        expires &&
          h(
            "span",
            expired
              ? badge("expired", "warn")
              : `until ${new Date(expires * 1000).toLocaleString()}`,
          ),
        h("span", "added ", entry.by && ["by ", text(entry.by), " "], ago(entry.time)),
        entry.origin && h("span", "from ", text(entry.origin)),
      ),
    ),
    h("div.controls", button("Remove", removal)),
  );
}
