// The parts of the Documents page that find documents.

import { absent, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, counted, percent } from "../lib/format.js";
import { pager, searchBox } from "../lib/lists.js";
import { card, clusterName, metadata, note, text } from "../lib/parts.js";
import { linkWith } from "../lib/session.js";

const A_PAGE = 5;
const NAMED_IDS = 12;

/** Gives `documents`, `groups` or nothing, as the address asks. */
export function loadFound(collection, { q, where, show, found: offset }) {
  const page = { collection, offset, limit: A_PAGE };
  // Half a condition is still being typed.
  const field = where?.includes("=") ? where : null;
  if (q || field) return get("docs/search", { ...page, q, where: field }).catch(absent);
  return show === "duplicates" && get("docs/duplicate-groups", page).catch(absent);
}

export async function loadRelated(collection, id) {
  const ask = (route) => get(`docs/${route}`, { collection, id, limit: A_PAGE }).catch(absent);
  const [similar, duplicates] = await Promise.all([ask("similar"), ask("duplicates")]);
  return { similar, duplicates };
}

const opener = (id) => h("a", { href: linkWith({ id }) }, text(id));

export function excerpts(documents, remarks = () => null) {
  const row = (it) =>
    h(
      "li",
      { key: it.id },
      h("p.meta", opener(it.id), remarks(it)),
      h("p", { dir: "auto" }, it.text),
    );
  return h("ul.rows", documents.map(row));
}

export function finder(found, { show }) {
  const changes = { show: show ? null : "duplicates", q: null, where: null, found: null };
  const tools = [
    searchBox("Words", "q", "found"),
    searchBox("Field, as name=value", "where", "found"),
    h("a.button", { href: linkWith(changes) }, show ? "Hide duplicates" : "Near duplicates"),
  ];
  if (!found) return card("Find documents", { tools });
  const about = counted(found.total, found.groups ? "group" : "document");
  const remarks = (it) => [it.cluster !== null && clusterName(it.cluster), metadata(it.metadata)];
  return card(
    "Find documents",
    { about, tools },
    !found.total && note("Nothing was found."),
    found.groups ? h("ul.rows", found.groups.map(group)) : excerpts(found.documents, remarks),
    pager(found.total, A_PAGE, "found"),
  );
}

function group({ size, ids, text: content }) {
  const more = size > NAMED_IDS && h("span", `and ${count(size - NAMED_IDS)} more`);
  return h(
    "li",
    { key: ids[0] },
    h("p.meta", ids.slice(0, NAMED_IDS).map(opener), more),
    h("p", { dir: "auto" }, content),
  );
}

export function related({ similar, duplicates }) {
  const section = (title, found) =>
    found?.total > 0 && [
      h("h3", title),
      excerpts(found.documents, ({ score }) => h("span", `${percent(score)} alike`)),
    ];
  return [
    section(counted(duplicates?.total ?? 0, "near duplicate"), duplicates),
    section("Most like this one", similar),
  ];
}
