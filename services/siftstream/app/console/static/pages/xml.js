import { absent, get } from "../lib/api.js";
import { chooseCollection, collectionError, collectionTools } from "../lib/collections.js";
import { h } from "../lib/dom.js";
import { bytes, count, counted } from "../lib/format.js";
import { openPager, pager, searchBox } from "../lib/lists.js";
import {
  card,
  clusterList,
  clusterName,
  command,
  empty,
  note,
  table,
  tabs,
  text,
  tiles,
} from "../lib/parts.js";
import { link } from "../lib/session.js";
import { loadRecent, recentChanges } from "./xml-changes.js";
import { documentView, loadDocument } from "./xml-document.js";

const FAMILIES_A_PAGE = 100;
const DOCUMENTS_A_PAGE = 25;

export default {
  title: "XML",
  about: "Families of documents by structure, and every version of each.",
  lane: "xml",
  async load(params) {
    const chosen = await chooseCollection("xml", params.collection);
    if (!chosen.summary || chosen.summary.error) return chosen;
    const listing = params.show === "changes" ? loadRecent : loadFamilies;
    const load = params.id === undefined ? listing : loadDocument;
    return { ...chosen, ...(await load(chosen.collection, params)) };
  },
  tools: (loaded, { id }) => [
    loaded.summary &&
      id === undefined &&
      tabs("show", [
        [null, "Families"],
        ["changes", "Recent changes"],
      ]),
    collectionTools(loaded),
  ],
  view(loaded, params) {
    if (!loaded.summary) {
      const advice =
        "Send a folder of XML files, or JSON Lines with an id and the xml. Sending an id again adds a version.";
      return empty("No XML documents yet", advice, command("send xml.versions documents/"));
    }
    if (loaded.summary.error) return collectionError(loaded.summary.error);
    if (params.id !== undefined) return documentView(loaded, params);
    return [
      headline(loaded.summary),
      loaded.recent
        ? recentChanges(loaded, params)
        : h("div.columns.narrow-first", families(loaded), members(loaded, params)),
    ];
  },
};

async function loadFamilies(collection, { cluster, search, offset, at }) {
  const families = await get("xml/clusters", { collection, limit: FAMILIES_A_PAGE, offset: at });
  const family = cluster
    ? await get("xml/cluster", { collection, cluster }).catch(absent)
    : families[0];
  const among = search ? { search } : { cluster: family?.cluster };
  const query = { collection, ...among, offset, limit: DOCUMENTS_A_PAGE + 1 };
  return { families, family, members: search || family ? await get("xml/members", query) : [] };
}

function headline(summary) {
  return tiles(
    { label: "Families", value: count(summary.clusters), detail: "re-clustered with each version" },
    {
      label: "Documents",
      value: count(summary.documents),
      detail: `${bytes(summary.bytes)} as they are now`,
    },
    { label: "Versions", value: count(summary.versions), detail: "each kept to the byte" },
  );
}

function families({ families, family, summary }) {
  const rows = families.map(({ cluster, size, root }) => ({
    id: cluster,
    size,
    label: h("code", "<", text(root), ">"),
  }));
  return card(
    "Families",
    { about: "With their commonest root element" },
    clusterList(rows, family?.cluster, { search: null }),
    pager(summary.clusters, FAMILIES_A_PAGE, "at"),
  );
}

function members({ collection, family, members }, { cluster, search }) {
  const about = search
    ? "From all families"
    : family && [clusterName(family.cluster), ` has ${counted(family.size, "document")}`];
  return card(
    "Documents",
    { about, tools: searchBox("Search ids"), shows: cluster },
    members.length
      ? table(
          [
            ["Id", ({ id }) => h("a", { href: link("xml", { collection, id }) }, text(id))],
            ["Family", (member) => clusterName(member.cluster), "optional"],
            ["Versions", ({ version }) => count(version), "number"],
            ["Size", (member) => bytes(member.bytes), "number"],
          ],
          members.slice(0, DOCUMENTS_A_PAGE),
          ({ id }) => id,
        )
      : note(search ? "No id matches the search." : "There is no such family."),
    openPager(members.length, DOCUMENTS_A_PAGE),
  );
}
