// One XML document: its history, and what a version changed.

import { absent, address, get, getVersion } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { bytes, count, cut } from "../lib/format.js";
import { cursorPager, pager } from "../lib/lists.js";
import { ago, card, choice, clusterName, empty, metadata, note, tabs } from "../lib/parts.js";
import { link } from "../lib/session.js";
import { change } from "./xml-changes.js";

const VERSIONS_A_PAGE = 12;
const CHANGES_A_PAGE = 100;
const CHARACTERS_OF_A_TEXT = 200_000;

export async function loadDocument(collection, { id, version: wanted, before, show, offset }) {
  const query = { collection, id, before, limit: VERSIONS_A_PAGE };
  const versions = await get("xml/history", query).catch(absent);
  if (!versions?.length) return {};
  const version = wanted ?? versions[0].version;
  const whole = show === "text" || Number(version) === 1;
  const [path, part] = whole
    ? ["xml/text", { version }]
    : ["xml/diff", { new: version, offset, limit: CHANGES_A_PAGE }];
  // An id that is deleted and used again counts its versions from 1 again.
  const { generation } = versions[0];
  const content = await getVersion(generation, path, { collection, id, ...part }).catch(absent);
  // A version that arrives must not replace the one being read.
  return { versions, version: Number(version), whole, content, pinned: { collection, version } };
}

export function documentView(loaded, { id }) {
  const { collection, versions, version, whole, content } = loaded;
  const back = h(
    "a",
    { href: link("xml", { collection, cluster: versions?.[0]?.cluster }) },
    "Families",
  );
  const trail = h("p.trail", back, " / ", h("bdi.strong", id));
  if (!content)
    return [trail, empty("There is no such document or version", "It may have been deleted.")];
  const tools = [
    version > 1 &&
      tabs("show", [
        [null, "Changes"],
        ["text", "Text"],
      ]),
    h("a", { href: address("xml/version", { collection, id, version }) }, "Download"),
  ];
  return [
    trail,
    h(
      "div.columns.narrow-first",
      historyCard(loaded),
      card(
        `Version ${version}`,
        {
          about: whole ? content.encoding : `Against version ${version - 1}`,
          tools,
          shows: version,
        },
        h("div.body", metadata(versions.find((each) => each.version === version)?.metadata)),
        whole
          ? h("div.body", h("pre.source", { tabindex: 0 }, cut(content.xml, CHARACTERS_OF_A_TEXT)))
          : diff(content),
      ),
    ),
  ];
}

function historyCard({ versions, version: chosen }) {
  const row = (entry) =>
    choice(
      entry.version,
      { version: entry.version, offset: null },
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
    cursorPager("before", oldest > 1 ? oldest : null),
  );
}

function tally({ inserts, deletes, updates, moves }) {
  const title = `${inserts} inserted, ${deletes} deleted, ${updates} updated, ${moves} moved`;
  const part = (sign, amount, tone) =>
    amount > 0 && h("span", { class: tone }, sign, count(amount));
  return h(
    "span.tallies",
    { title },
    part("+", inserts, "good"),
    part("−", deletes, "bad"),
    part("Δ", updates, "warn"),
    part("↕", moves, "accent"),
  );
}

function diff({ changes, total }) {
  if (!total) return note("Only formatting or encoding differs.");
  return [
    h(
      "ul.rows",
      changes.map((it) => change(it)),
    ),
    pager(total, CHANGES_A_PAGE),
  ];
}
