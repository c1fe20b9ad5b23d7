import { absent, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { bytes, count, counted } from "../lib/format.js";
import {
  card,
  clusterList,
  clusterName,
  collectionPicker,
  command,
  empty,
  oneLineForm,
  pager,
  table,
  text,
  tiles,
} from "../lib/parts.js";
import { chooseCollection } from "../lib/scheduled.js";
import { link } from "../lib/session.js";
import { documentView, loadDocument } from "./xml-document.js";

const FAMILIES_SHOWN = 100;
const DOCUMENTS_A_PAGE = 25;

export default {
  title: "XML",
  about: "Families of documents by structure, and every version of each.",
  lane: "xml",
  async load(params) {
    const listed = await get("xml/collections");
    const { collection, names } = chooseCollection(listed, params.collection);
    const summary = listed.find((each) => each.collection === collection);
    const load = params.id === undefined ? loadFamilies : loadDocument;
    return {
      collection,
      names,
      summary,
      ...(summary && (await load(collection, params).catch(absent))),
    };
  },
  tools: ({ collection, names, summary }) => [
    names.length > 1 && collectionPicker(names, collection),
    summary &&
      oneLineForm(
        "A document's id",
        "Open",
        (id) => void (location.hash = link("xml", { collection, id })),
      ),
  ],
  view(loaded, params) {
    if (!loaded.summary) {
      const advice =
        "Send a folder of XML files, or JSON Lines with an id and the xml. Sending an id again adds a version.";
      return empty("No XML documents yet", advice, command("send xml.versions documents/"));
    }
    if (params.id !== undefined) return documentView(loaded, params);
    return [
      headline(loaded.summary),
      loaded.family && h("div.columns.narrow-first", families(loaded), members(loaded)),
    ];
  },
};

async function loadFamilies(collection, params) {
  const families = await get("xml/clusters", { collection, limit: FAMILIES_SHOWN });
  const family = families.find(({ cluster }) => String(cluster) === params.cluster) ?? families[0];
  const query = {
    collection,
    cluster: family.cluster,
    offset: params.offset,
    limit: DOCUMENTS_A_PAGE,
  };
  return { families, family, members: await get("xml/members", query) };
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
    clusterList(rows, family.cluster, summary.clusters),
  );
}

function members({ collection, family, members }) {
  return card(
    "Documents",
    { about: [clusterName(family.cluster), ` has ${counted(family.size, "document")}`] },
    table(
      [
        ["Id", ({ id }) => h("a", { href: link("xml", { collection, id }) }, text(id))],
        ["Versions", ({ version }) => count(version), "number"],
        ["Size", (member) => bytes(member.bytes), "number"],
      ],
      members,
      ({ id }) => id,
    ),
    pager(family.size, DOCUMENTS_A_PAGE),
  );
}
