import { absent, get, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { matching, pager, searchBox } from "../lib/lists.js";
import {
  card,
  chips,
  clusterList,
  clusterName,
  command,
  empty,
  metadata,
  note,
  oneLineForm,
  picture,
  tabs,
  text,
} from "../lib/parts.js";
import { attachment, loadChosen, runTools, withResult } from "../lib/scheduled.js";
import { linkWith } from "../lib/session.js";

const DOCUMENTS_A_PAGE = 5;

export default {
  title: "Documents",
  about: "Documents grouped by topic.",
  lane: "docs",
  async load({ collection, cluster, offset, id }) {
    const run = await loadChosen("docs", collection);
    const clusters = run.result?.clusters ?? [];
    const chosen = cluster ? clusters.find((it) => String(it.id) === cluster) : clusters[0];
    const query = {
      collection: run.collection,
      cluster: chosen?.id,
      offset,
      limit: DOCUMENTS_A_PAGE,
    };
    const [members, opened] = await Promise.all([
      chosen && get("docs/members", query).catch(absent),
      id && get("docs/document", { collection: run.collection, id }).catch(absent),
    ]);
    return { ...run, chosen, members, opened };
  },
  tools: runTools,
  view(run, params) {
    const advice = "Send JSON Lines or CSV with an id and a text, or a folder of text files.";
    const nothing = empty("No documents yet", advice, command("send docs.inbound documents.jsonl"));
    return withResult(run, "document", nothing, () => [
      pictures(run, params),
      h(
        "div.columns",
        clusters(run, params),
        params.id ? whole(run, params) : cluster(run, params),
      ),
    ]);
  },
};

function pictures(run, params) {
  const [name, about] =
    params.picture === "map"
      ? ["map.svg", "Similar topics lie near each other"]
      : ["dendrogram.svg", "How the clusters would merge further"];
  const tools = tabs("picture", [
    [null, "Dendrogram"],
    ["map", "Map"],
  ]);
  return card("Topics", { about, tools }, picture(attachment(run, name), about, "paper"));
}

function clusters({ collection, result, chosen }, { search }) {
  const tryText = oneLineForm("Try a text", "Place", async (text) => {
    const { cluster } = await post("docs/place", { text }, { collection });
    if (cluster === null) return "That text fits no cluster.";
    location.hash = linkWith({ cluster, offset: null, id: null });
    return `That text would join cluster #${cluster}.`;
  });
  const found = matching(result.clusters, search, ({ words }) => words);
  const rows = found.map(({ id, size, words, leftover }) => {
    const named = text(words.slice(0, 5).join(", ") || "(no words)");
    return { id, size, label: h("span", leftover && h("span.muted", "Left over: "), named) };
  });
  const about = counted(result.items, "document");
  return card(
    "Clusters",
    { about, tools: [searchBox("Search topics"), tryText] },
    clusterList(rows, chosen?.id, { id: null }),
  );
}

function whole({ opened }, { id }) {
  const tools = h("a", { href: linkWith({ id: null }) }, "Close");
  return card(
    "Document",
    { about: text(id), tools, shows: id },
    opened
      ? h("div.body.fields", metadata(opened.metadata), h("p.prose", { dir: "auto" }, opened.text))
      : note("The collection has no such document."),
  );
}

function cluster({ chosen, members }, { cluster: shows }) {
  if (!chosen) return card("Cluster", { shows }, note("The latest run has no such cluster."));
  const excerpts = (documents) =>
    h(
      "ul.rows",
      documents.map(({ id, text: content }) =>
        h(
          "li",
          { key: id },
          h("p.meta", h("a", { href: linkWith({ id }) }, text(id))),
          h("p", { dir: "auto" }, content),
        ),
      ),
    );
  return card(
    "Cluster",
    { about: [clusterName(chosen.id), ` has ${counted(chosen.size, "document")}`], shows },
    h("div.body", { key: chosen.id }, chips(chosen.words)),
    h("h3", "Most typical"),
    excerpts(chosen.typical),
    h("h3", "Newest"),
    excerpts(members ?? []),
    pager(chosen.size, DOCUMENTS_A_PAGE),
  );
}
