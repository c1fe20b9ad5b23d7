import { absent, get, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import {
  card,
  chips,
  clusterList,
  clusterName,
  command,
  empty,
  oneLineForm,
  pager,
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
  async load({ collection, cluster, offset }) {
    const run = await loadChosen("docs", collection, "campaigns");
    const clusters = run.result?.clusters ?? [];
    const chosen = clusters.find(({ id }) => String(id) === cluster) ?? clusters[0];
    const query = {
      collection: run.collection,
      cluster: chosen?.id,
      offset,
      limit: DOCUMENTS_A_PAGE,
    };
    return { ...run, chosen, members: chosen && (await get("docs/members", query).catch(absent)) };
  },
  tools: runTools,
  view(run, params) {
    const advice = "Send JSON Lines or CSV with an id and a text, or a folder of text files.";
    const nothing = empty("No documents yet", advice, command("send docs.inbound documents.jsonl"));
    return withResult(run, "document", nothing, () => [
      pictures(run, params),
      h("div.columns", clusters(run), run.chosen && cluster(run)),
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

function clusters({ collection, result, chosen }) {
  const tryText = oneLineForm("Try a text", "Place", async (text) => {
    const { cluster } = await post("docs/place", { text }, { collection });
    if (cluster === null) return "That text fits no cluster.";
    location.hash = linkWith({ cluster, offset: null });
    return `That text would join cluster #${cluster}.`;
  });
  const rows = result.clusters.map(({ id, size, words, leftover }) => {
    const named = text(words.slice(0, 5).join(", ") || "(no words)");
    return { id, size, label: h("span", leftover && h("span.muted", "Left over: "), named) };
  });
  const about = counted(result.items, "document");
  return card("Clusters", { about, tools: tryText }, clusterList(rows, chosen?.id));
}

function cluster({ chosen, members }) {
  const excerpts = (documents) =>
    h(
      "ul.rows",
      documents.map(({ id, text: content }) =>
        h("li", { key: id }, h("p.meta", text(id)), h("p", { dir: "auto" }, content)),
      ),
    );
  return card(
    "Cluster",
    { about: [clusterName(chosen.id), ` has ${counted(chosen.size, "document")}`] },
    h("div.body", { key: chosen.id }, chips(chosen.words)),
    h("h3", "Most typical"),
    excerpts(chosen.typical),
    h("h3", "Newest"),
    excerpts(members ?? []),
    pager(chosen.size, DOCUMENTS_A_PAGE),
  );
}
