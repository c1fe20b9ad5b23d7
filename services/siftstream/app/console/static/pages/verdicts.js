import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { correctionButtons, keyOf, messageRow } from "../lib/messages.js";
import { badge, button, card, command, empty, tabs } from "../lib/parts.js";
import { link } from "../lib/session.js";
import { evidenceChip, trial } from "./trial.js";

const SHOWN = 30;
const EVIDENCE_IN_A_ROW = 4;

let listed = { verdicts: [] };
let paused = false;

export default {
  title: "Verdicts",
  about: "What the filter decided, and why. Codes are masked.",
  lane: "sms",
  load: ({ verdict }) => get("sms/verdicts", { verdict, limit: SHOWN }),
  leave() {
    [listed, paused] = [{ verdicts: [] }, false];
  },
  view: (verdicts, { verdict }) => h("div.columns.narrow-last", trial(), recent(verdicts, verdict)),
};

function recent(verdicts, filter) {
  // Rows must not move under a pointer that is about to correct one.
  const inUse = document.querySelector(".verdicts:is(:hover, :has(:focus-visible))");
  const holds = (paused || inUse) && filter === listed.filter && listed.verdicts.length;
  const fresh = new Map(verdicts.map((it) => [keyOf(it), it]));
  listed = {
    filter,
    verdicts: holds ? listed.verdicts.map((it) => fresh.get(keyOf(it)) ?? it) : verdicts,
  };
  const tools = [
    h("a", { href: link("messages", { verdict: filter }) }, "Find older ones"),
    tabs("verdict", [
      [null, "All"],
      ["spam", "Spam"],
      ["ham", "Ham"],
    ]),
    button(paused ? "Resume" : "Pause", () => void (paused = !paused), null),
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

function row(message) {
  const { evidence, model, evidence_model: explainedBy } = message;
  const remarks = [
    model !== explainedBy && badge("judged by another model than gives this evidence", "warn"),
    evidence.slice(0, EVIDENCE_IN_A_ROW).map(evidenceChip),
  ];
  return messageRow(message, { remarks, controls: correctionButtons(message) });
}
