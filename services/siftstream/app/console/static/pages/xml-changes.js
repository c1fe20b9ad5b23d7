// Changes to XML: one of them, and the latest in a collection.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { cut } from "../lib/format.js";
import { cursorPager } from "../lib/lists.js";
import { ago, badge, card, note, oneLineForm, text } from "../lib/parts.js";
import { link, linkWith } from "../lib/session.js";

const CHANGES_A_PAGE = 50;
const CHARACTERS_OF_A_VALUE = 4000;
const TONES = { insert: "good", delete: "bad", update: "warn", move: "accent" };

export async function loadRecent(collection, { path, cursor }) {
  return { recent: await get("xml/changes", { collection, path, cursor, limit: CHANGES_A_PAGE }) };
}

export function recentChanges({ collection, recent }, { path }) {
  const origin = ({ id, version, time }) =>
    h(
      "p.meta",
      h("a", { href: link("xml", { collection, id, version }) }, text(id), ` v${version}`),
      ago(time),
    );
  const tools = [
    path && h("a", { href: linkWith({ path: null, cursor: null }) }, "Show all"),
    oneLineForm("A path", "Filter", (wanted) => {
      location.hash = linkWith({ path: wanted, cursor: null });
    }),
  ];
  return card(
    "Recent changes",
    { about: path ? ["At or below ", h("code", text(path))] : "Newest first", tools },
    recent.changes.length
      ? h(
          "ul.rows",
          recent.changes.map((it) => change(it, origin(it))),
        )
      : note(recent.next ? "None this recent." : "None."),
    cursorPager("cursor", recent.next),
  );
}

export function change({ op, path, old: before, new: after, words }, origin) {
  const side = (tag, value, name) =>
    value !== null &&
    h(tag, h("span", words ? marked(words, name) : dedented(cut(value, CHARACTERS_OF_A_VALUE))));
  return h(
    "li.change",
    origin,
    h("p", badge(op, TONES[op]), " ", h("code", text(path))),
    side("del", before, "old"),
    side("ins", after, "new"),
  );
}

/** One side of a long text's changed words, each with a little of what surrounds it. */
function marked(words, side) {
  return words.map((it) => ["… ", it.before, h("mark", it[side]), it.after, " "]);
}

/** An element comes without the indent of its first line, which its last line still has. */
function dedented(element) {
  const indent = element.slice(element.lastIndexOf("\n") + 1).match(/^[ \t]*/)[0];
  return element.replaceAll(`\n${indent}`, "\n");
}
