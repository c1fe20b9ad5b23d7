import { absent, get, getVersion } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import {
  card,
  chips,
  clusterList,
  clusterName,
  command,
  empty,
  notice,
  oneLineForm,
  pager,
  picture,
  text,
  tiles,
} from "../lib/parts.js";
import { attachment, loadChosen, runTools, withResult } from "../lib/scheduled.js";
import { linkWith } from "../lib/session.js";

const CLUSTERS_SHOWN = 50;
const NODES_A_PAGE = 100;

export default {
  title: "Graph",
  about: "Communities in the stream of edges.",
  lane: "graph",
  async load({ collection, cluster, offset }) {
    const run = await loadChosen("graph", collection, "rings");
    const query = { collection: run.collection, cluster, offset, limit: NODES_A_PAGE };
    const members =
      run.result &&
      cluster &&
      (await getVersion(run.result.time, "graph/members", query).catch(absent));
    return { ...run, members };
  },
  tools: runTools,
  view(run) {
    const advice = "Send edges as a list of source, target and weight, or as GraphML or GEXF.";
    const nothing = empty("No graph yet", advice, command("send graph.edges edges.csv"));
    return withResult(run, "edge", nothing, (result) => [
      !result.significant && notice("warn", "These clusters say no more than chance would."),
      tiles(
        {
          label: "Nodes",
          value: count(result.nodes),
          detail: `in ${counted(result.components, "component")}`,
        },
        { label: "Edges", value: count(result.edges), detail: "between distinct pairs" },
        {
          label: "Clusters",
          value: count(result.cluster_count),
          detail: `the largest has ${counted(result.clusters[0]?.size ?? 0, "node")}`,
        },
        {
          label: "Modularity",
          value: result.modularity.toFixed(3),
          detail: "0 is chance, 1 the most",
        },
      ),
      h(
        "div.columns.wide-first",
        card(
          "Picture",
          { tools: h("a", { href: attachment(run, "graph.gexf") }, "Download for Gephi") },
          picture(attachment(run, "picture.svg"), "The graph, coloured by cluster"),
        ),
        h("div.stack", clusters(run), run.members && members(run.members)),
      ),
    ]);
  },
};

function clusters({ collection, result, members }) {
  const find = oneLineForm("A node's name", "Find", async (name) => {
    const { cluster } = await get("graph/node", { collection, name });
    location.hash = linkWith({ cluster, offset: null });
    return `${name} is in cluster #${cluster}.`;
  });
  const shown = result.clusters
    .slice(0, CLUSTERS_SHOWN)
    .map(({ id, size, central }) => ({ id, size, label: text(central.slice(0, 3).join(", ")) }));
  return card(
    "Clusters",
    { about: "With their central nodes", tools: find },
    clusterList(shown, members?.cluster, result.cluster_count),
  );
}

function members({ cluster, size, nodes }) {
  const tools = h("a", { href: linkWith({ cluster: null, offset: null }) }, "Close");
  return card(
    "Members",
    { about: [clusterName(cluster), ` has ${counted(size, "node")}`], tools },
    h("div.body", { key: cluster }, chips(nodes)),
    pager(size, NODES_A_PAGE),
  );
}
