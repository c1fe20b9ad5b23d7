// What a change would do to recent traffic.

import { h } from "./dom.js";
import { count, counted } from "./format.js";
import { messageRow } from "./messages.js";
import { ago, badge, note } from "./parts.js";

export function previewInWords({ messages, to_spam: toSpam, to_ham: toHam }) {
  if (!messages) return "There is no recent traffic to try it on.";
  const changes = [
    toSpam && `${count(toSpam)} would become spam`,
    toHam && `${count(toHam)} would become ham`,
  ];
  const outcome = changes.filter(Boolean).join(" and ") || "none would change its verdict";
  return `Of the last ${counted(messages, "message")}, ${outcome}.`;
}

export function previewOf(preview) {
  const example = (it) => messageRow(it, { remarks: badge(`becomes ${it.becomes}`, it.becomes) });
  return h(
    "div.preview",
    note(
      h("span.strong", previewInWords(preview)),
      preview.since && [" The oldest came ", ago(preview.since), "."],
    ),
    h("ul.rows", preview.examples.map(example)),
  );
}
