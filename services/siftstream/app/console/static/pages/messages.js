import { action, filledIn } from "../lib/actions.js";
import { get, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { cursorPager } from "../lib/lists.js";
import { correctionButtons, messageRow, placeOf } from "../lib/messages.js";
import { ago, badge, button, card, field, note, notice, selection } from "../lib/parts.js";
import { link } from "../lib/session.js";

const MESSAGES_A_PAGE = 30;
const FIELDS = {
  text: ["Text"],
  sender: ["Sender"],
  recipient: ["Recipient"],
  id: ["Id"],
  customer: ["Customer"],
  since: ["Since", "1h, 7d or 2027-01-31T09:00"],
  until: ["Until", "now"],
};
const VERDICTS = [
  ["", "Any"],
  ["spam", "Spam"],
  ["ham", "Ham"],
];

// A search reads Kafka and goes on the audit, so it is made once and not at each refresh.
let latest = null;

export default {
  title: "Find a message",
  about: "Any message that Kafka still holds. Codes are masked, and each search is on record.",
  lane: "sms",
  load(params) {
    const query = JSON.stringify(params);
    if (!Object.keys(params).length) return null;
    if (latest?.query !== query) {
      const page = get("sms/messages", { ...params, limit: MESSAGES_A_PAGE }).catch(refused);
      latest = { query, page };
    }
    return latest.page;
  },
  leave: () => (latest = null),
  view: (page, params) => [form(params), page && results(page, params)],
};

function refused(error) {
  if ([400, 422].includes(error.status)) return { refusal: error.message };
  latest = null;
  throw error;
}

function form(params) {
  const onsubmit = action((fields) => {
    latest = null;
    location.hash = link("messages", { since: "1h", ...filledIn(fields) });
  });
  const box = ([name, [label, placeholder]]) =>
    field(label, name, { value: params[name], placeholder });
  return card(
    "Search",
    {},
    h(
      "form.body.boxes",
      { onsubmit },
      Object.entries(FIELDS).map(box),
      selection("Verdict", "verdict", VERDICTS, params.verdict ?? ""),
      h("div.tools", h("button.primary", "Find")),
    ),
  );
}

function results({ refusal, messages, next, since }, params) {
  if (refusal) return notice("bad", h("bdi", refusal));
  return card(
    "Found",
    { about: ["Newest first, back to ", ago(since)], shows: JSON.stringify(params) },
    messages.length
      ? h("ul.rows", messages.map(row))
      : note(next ? "None so far; there are older messages to search." : "No message matches."),
    cursorPager("cursor", next),
  );
}

function row(message) {
  const release = async () => {
    if (!confirm("Deliver this message? That cannot be undone.")) return null;
    const { already } = await post("sms/release", placeOf(message));
    message.released = true;
    return already ? "It had been released before." : "Released to sms.ham.";
  };
  return messageRow(message, {
    remarks: [
      message.topic === "sms.inline" && badge("judged inline"),
      message.released && badge("released", "good"),
    ],
    controls: [
      message.verdict === "spam" && !message.released && button("Release", release),
      correctionButtons(message),
    ],
  });
}
