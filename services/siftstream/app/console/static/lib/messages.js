// An SMS in a list, and teaching the filter about one.

import { post, remove } from "./api.js";
import { h } from "./dom.js";
import { ago, badge, button, text } from "./parts.js";
import { link } from "./session.js";

export const OPPOSITE = { ham: "spam", spam: "ham" };
const REASONS = {
  allow_list: "allowed by policy",
  block_list: "blocked by policy",
  correction: "corrected before",
};

export const placeOf = ({ topic, partition, offset }) => ({ topic, partition, offset });
export const keyOf = ({ topic, partition, offset }) => `${topic}/${partition}/${offset}`;

/** What overruled the score, if anything did. */
export function rulings({ reason, policy, shadow }) {
  const why = reason && badge(REASONS[reason] ?? reason, "accent");
  return [
    policy ? h("a", { href: link("policy", { search: policy }) }, why) : why,
    shadow === "spam" && badge("would be blocked", "warn"),
  ];
}

export function origin({ id, sender, recipient, customer, part, time }) {
  const listing = { href: link("policy", { sender }), title: "Allow or block" };
  return h(
    "p.meta",
    sender && h("span", "from ", h("a", listing, text(sender))),
    recipient && h("span", "to ", text(recipient)),
    customer && h("span", "for ", text(customer)),
    id && h("span", "id ", text(id)),
    part && h("span", `part ${part.index} of ${part.total}`),
    ago(time),
  );
}

export function messageRow(message, { remarks, controls } = {}) {
  const { verdict, score, correction } = message;
  return h(
    "li.verdict",
    { key: keyOf(message), tabindex: -1 },
    h(
      "div.call",
      badge(verdict, verdict),
      h("span.muted", { title: "Probability of spam" }, score?.toFixed(2)),
    ),
    h(
      "div",
      h("p.message", { dir: "auto" }, message.text),
      origin(message),
      h(
        "p.chips",
        rulings(message),
        correction && badge(`taught as ${correction.label}`, correction.label),
        remarks,
      ),
    ),
    h("div.controls", controls),
  );
}

const path = (id) => `sms/corrections/${encodeURIComponent(id)}`;

/** Stores a report. `onStored` learns of the correction that is in force, after an undo too. */
export async function teach(report, onStored = () => {}) {
  const answer = await post("sms/corrections", report);
  const [[id], [replaced], [entry]] = [answer.corrections, answer.replaced, answer.overruled_by];
  onStored({ id, label: report.label });
  const undo = async () => {
    if (replaced) await post("sms/corrections", { correction: id, label: replaced.label });
    else await remove(path(id));
    onStored(replaced);
    return replaced
      ? `The earlier correction is back: ${replaced.label}.`
      : "The correction is withdrawn.";
  };
  if (!entry) return { message: `Corrected. This text now counts as ${report.label}.`, undo };
  const effect = report.label === "ham" ? "blocks" : "allows";
  return {
    message: `Stored, but a policy entry still ${effect} this message.`,
    tone: "warn",
    undo,
  };
}

export async function withdraw({ id, label }, onStored = () => {}) {
  await remove(path(id));
  onStored(null);
  const undo = async () => {
    await post("sms/corrections", { correction: id, label });
    onStored({ id, label });
  };
  return { message: "The correction is withdrawn.", undo };
}

/** They write to the row as well, which its list may not load again. */
export function correctionButtons(message) {
  const label = OPPOSITE[message.correction?.label ?? message.shadow ?? message.verdict];
  const onStored = (correction) => (message.correction = correction);
  return [
    button(label === "ham" ? "Not spam" : "Mark as spam", () =>
      teach({ ...placeOf(message), label }, onStored),
    ),
    message.correction && button("Withdraw", () => withdraw(message.correction, onStored)),
  ];
}
