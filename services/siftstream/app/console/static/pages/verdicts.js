import { get, post, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { finePercent, signed } from "../lib/format.js";
import { ago, badge, card, command, empty, note, tabs, text } from "../lib/parts.js";
import { action, link, redraw } from "../lib/session.js";

const SHOWN = 30;
const EVIDENCE_IN_A_ROW = 4;
const OPPOSITE = { ham: "spam", spam: "ham" };
const REASONS = {
  allow_list: "allowed sender",
  block_list: "blocked sender",
  correction: "corrected before",
};

// The ids of the corrections made here, by their message's place in Kafka.
const corrected = new Map();
let listed = { verdicts: [] };
let paused = false;
let tried = null;

export default {
  title: "Verdicts",
  about:
    "What the filter decided, and why. Ham may hold live codes, so its digits and recipients are masked.",
  lane: "sms",
  load: ({ verdict }) => get("sms/verdicts", { verdict, limit: SHOWN }),
  view: (verdicts, { verdict }) => h("div.columns.narrow-last", trial(), recent(verdicts, verdict)),
};

function recent(verdicts, filter) {
  // Rows must not move under a pointer that is about to correct one.
  const inUse = document.querySelector(".verdicts:is(:hover, :has(:focus-visible))");
  if (!(paused || inUse) || filter !== listed.filter || !listed.verdicts.length)
    listed = { verdicts, filter };
  const toggle = () => {
    paused = !paused;
    redraw();
  };
  const tools = [
    tabs("verdict", [
      [null, "All"],
      ["spam", "Spam"],
      ["ham", "Ham"],
    ]),
    h("button", { onclick: toggle }, paused ? "Resume" : "Pause"),
  ];
  const about = paused ? "Paused" : inUse ? "Held while you are in the list" : "Live, newest first";
  const send = command("send sms.inbound messages.csv");
  return card(
    "Recent",
    { about, tools },
    listed.verdicts.length
      ? h("ul.rows.verdicts", listed.verdicts.map(row))
      : empty(
          `No ${filter ?? "messages"} yet`,
          "Send a file of messages, or point a gateway at /v1/sms.",
          send,
        ),
  );
}

const placeOf = ({ topic, partition, offset }) => `${topic}/${partition}/${offset}`;
const weightTone = (weight) => (weight > 0 ? "spam" : "ham");

function row(message) {
  const { verdict, score, sender, recipient, part, reason, evidence } = message;
  return h(
    "li.verdict",
    { key: placeOf(message) },
    h(
      "div.call",
      badge(verdict, verdict),
      h("span.muted", { title: "Probability of spam" }, score?.toFixed(2)),
    ),
    h(
      "div",
      h("p.message", { dir: "auto" }, message.text),
      h(
        "p.meta",
        sender &&
          h(
            "span",
            "from ",
            h("a", { href: link("senders", { sender }), title: "Allow or block" }, text(sender)),
          ),
        recipient && h("span", "to ", text(recipient)),
        part && h("span", `part ${part.index} of ${part.total}`),
        ago(message.time),
      ),
      h(
        "p.chips",
        reason && badge(REASONS[reason] ?? reason, "accent"),
        evidence
          .slice(0, EVIDENCE_IN_A_ROW)
          .map(({ feature, weight }) =>
            h(
              "span.chip",
              text(feature),
              " ",
              h("b", { class: weightTone(weight) }, signed(weight)),
            ),
          ),
      ),
    ),
    correctButton(message),
  );
}

function correctButton(message) {
  const { topic, partition, offset } = message;
  const [place, label] = [placeOf(message), OPPOSITE[message.verdict]];
  const correct = action(async () => {
    const { corrections } = await post("sms/corrections", { topic, partition, offset, label });
    corrected.set(place, corrections[0]);
    return `Corrected. Every worker now takes this message as ${label}.`;
  });
  const undo = action(async () => {
    await remove(`sms/corrections/${encodeURIComponent(corrected.get(place))}`);
    corrected.delete(place);
    return "The correction is withdrawn.";
  });
  return corrected.has(place)
    ? h("button.small.done", { onclick: undo }, `Now ${label} · Undo`)
    : h("button.small", { onclick: correct }, label === "ham" ? "Not spam" : "Mark as spam");
}

function trial() {
  const onsubmit = action(async ({ text, sender }) => {
    tried = { text, answer: await post("sms/explain", { text, sender: sender || undefined }) };
  });
  return card(
    "Try a message",
    { about: "Nothing is stored or sent." },
    h(
      "form.body.fields",
      { onsubmit },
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
        h("input", {
          name: "sender",
          placeholder: "Sender (optional)",
          "aria-label": "Sender",
          autocomplete: "off",
        }),
        h("button.primary", "Judge"),
      ),
    ),
    h("div.trial", { "aria-live": "polite" }, tried && explanation(tried)),
  );
}

function explanation({ text: message, answer: { verdict, score, reason, evidence, learned } }) {
  const weights = learned ? [{ feature: "corrections", weight: learned }, ...evidence] : evidence;
  const strongest = Math.max(...weights.map(({ weight }) => Math.abs(weight)));
  const label = OPPOSITE[verdict];
  const correct = action(async () => {
    await post("sms/corrections", { text: message, label });
    tried = null;
    return `Corrected. Every worker now takes this message as ${label}.`;
  });
  return [
    h(
      "div.outcome",
      badge(verdict, verdict),
      h("span", reason ? (REASONS[reason] ?? reason) : `${finePercent(score)} likely spam`),
      h("button.small", { onclick: correct }, `Teach as ${label}`),
    ),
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
    note("Weights are log-odds: those to the right speak for spam."),
  ];
}
