// One XML document: its history, and what a version changed.

import { address, get, getVersion } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { bytes, count } from "../lib/format.js";
import { ago, badge, card, choice, clusterName, empty, note, tabs, text } from "../lib/parts.js";
import { link, linkWith, place } from "../lib/session.js";

const VERSIONS_A_PAGE = 12;
const CHANGES_SHOWN = 200;
const CHARACTERS_OF_A_VALUE = 4000;
const CHARACTERS_OF_A_TEXT = 200_000;
const TONES = { insert: "good", delete: "bad", update: "warn" };

export async function loadDocument(collection, { id, version: wanted, before, show }) {
  const versions = await get("xml/history", { collection, id, before, limit: VERSIONS_A_PAGE });
  const version = Number(wanted ?? versions[0].version);
  // A version that arrives must not replace the one being read.
  if (!wanted && place().params.id === id) history.replaceState(null, "", linkWith({ version }));
  const whole = show === "text" || version === 1;
  const [path, query] = whole
    ? ["xml/text", { version }]
    : ["xml/diff", { new: version, limit: CHANGES_SHOWN }];
  // An id that is deleted and used again counts from 1 again, at a later time.
  const time = versions.find((each) => each.version === version)?.time;
  return {
    versions,
    version,
    whole,
    content: await getVersion(time, path, { collection, id, ...query }),
  };
}

export function documentView(loaded, { id, before }) {
  const { collection, versions, version, whole, content } = loaded;
  const back = h(
    "a",
    { href: link("xml", { collection, cluster: versions?.[0]?.cluster }) },
    "Families",
  );
  const trail = h("p.trail", back, " / ", h("bdi.strong", id));
  if (!versions)
    return [trail, empty("There is no such document or version", "Ids are matched exactly.")];
  const tools = [
    version > 1 &&
      tabs("show", [
        [null, "Changes"],
        ["text", "Text"],
      ]),
    h(
      "a",
      {
        href: address("xml/version", { collection, id, version }),
        download: `version-${version}.xml`,
      },
      "Download",
    ),
  ];
  return [
    trail,
    h(
      "div.columns.narrow-first",
      historyCard(loaded, before),
      card(
        `Version ${version}`,
        { about: whole ? content.encoding : `Against version ${version - 1}`, tools },
        whole
          ? h("div.body", h("pre.source", { tabindex: 0 }, cut(content.xml, CHARACTERS_OF_A_TEXT)))
          : diff(content),
      ),
    ),
  ];
}

function historyCard({ versions, version: chosen }, before) {
  const row = (entry) =>
    choice(
      entry.version,
      { version: entry.version },
      entry.version === chosen,
      h("span.strong", `v${entry.version}`),
      h("span.meta", ago(entry.time), h("span", bytes(entry.bytes)), clusterName(entry.cluster)),
      entry.version === 1 ? h("span.muted", "first") : tally(entry),
    );
  const oldest = versions.at(-1)?.version ?? 1;
  return card(
    "History",
    { about: "Newest first" },
    h("ul.choices", versions.map(row)),
    h(
      "div.pager",
      h("a.button", { key: "newest", href: before && linkWith({ before: null }) }, "Newest"),
      h("a.button", { key: "older", href: oldest > 1 && linkWith({ before: oldest }) }, "Older"),
    ),
  );
}

function tally({ inserts, deletes, updates }) {
  const title = `${inserts} inserted, ${deletes} deleted, ${updates} updated`;
  const part = (sign, amount, tone) =>
    amount > 0 && h("span", { class: tone }, sign, count(amount));
  return h(
    "span.tallies",
    { title },
    part("+", inserts, "good"),
    part("−", deletes, "bad"),
    part("Δ", updates, "warn"),
  );
}

function diff({ changes, inserts, deletes, updates }) {
  if (!changes.length) return note("Only formatting or encoding differs.");
  const more = inserts + deletes + updates - changes.length;
  const change = ({ op, path, old: before, new: after }) =>
    h(
      "li.change",
      h("p", badge(op, TONES[op]), " ", h("code", text(path))),
      before !== null && h("del", h("span", marked(before, after))),
      after !== null && h("ins", h("span", marked(after, before))),
    );
  return [
    h("ul.rows", changes.map(change)),
    more > 0 && note(`${count(more)} more changes are not shown.`),
  ];
}

/** A value, with the words marked that lie between its common start and end with the other. */
function marked(value, other) {
  if (other === null) return dedented(cut(value, CHARACTERS_OF_A_VALUE));
  const [ours, theirs] = [value, other].map((each) => each.split(/(\s+)/));
  const most = Math.min(ours.length, theirs.length);
  let [start, end] = [0, 0];
  while (start < most && ours[start] === theirs[start]) start++;
  while (start + end < most && ours.at(-1 - end) === theirs.at(-1 - end)) end++;
  const piece = (from, to) => ours.slice(from, to).join("");
  const context = CHARACTERS_OF_A_VALUE / 10;
  const lead = piece(0, start);
  return [
    lead.length > context ? `…${lead.slice(-context)}` : lead,
    h("mark", cut(piece(start, ours.length - end), CHARACTERS_OF_A_VALUE)),
    cut(piece(ours.length - end), context),
  ];
}

/** An element comes without the indent of its first line, which its last line still has. */
function dedented(element) {
  const indent = element.slice(element.lastIndexOf("\n") + 1).match(/^[ \t]*/)[0];
  return element.replaceAll(`\n${indent}`, "\n");
}

const cut = (value, length) => (value.length > length ? `${value.slice(0, length)}…` : value);
