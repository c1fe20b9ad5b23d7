import { absent, getVersion } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { pageOf, pager, searchBox } from "../lib/lists.js";
import {
  card,
  chips,
  choice,
  clusterList,
  clusterName,
  command,
  empty,
  note,
  notice,
  picture,
  text,
  tiles,
} from "../lib/parts.js";
import { attachment, loadChosen, runTools, withResult } from "../lib/scheduled.js";
import { linkWith } from "../lib/session.js";

const ROWS_A_PAGE = 50;
const NODES_A_PAGE = 100;

export default {
  title: "Graph",
  about: "Communities in the stream of edges.",
  lane: "graph",
  async load({ collection: wanted, cluster, offset, search, at }) {
    const run = await loadChosen("graph", wanted);
    const ask = (path, query) =>
      run.result &&
      getVersion(run.result.time, path, { collection: run.collection, ...query }).catch(absent);
    const [members, found] = await Promise.all([
      cluster && ask("graph/members", { cluster, offset, limit: NODES_A_PAGE }),
      search && ask("graph/nodes", { search, offset: at, limit: ROWS_A_PAGE }),
    ]);
    return { ...run, members, found };
  },
  tools: runTools,
  view(run, params) {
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
        h("div.stack", clusters(run, params), params.cluster && membersOf(run, params)),
      ),
    ]);
  },
};

function clusters({ result, members, found }, { node: chosen }) {
  const nodeRow = ({ node, label, cluster }) =>
    choice(
      node,
      { cluster, node, offset: null },
      node === chosen,
      clusterName(cluster),
      text(label ? `${label} (${node})` : node),
    );
  const nodes = () => [
    found.found ? h("ul.choices", found.nodes.map(nodeRow)) : note("No node matches the search."),
    pager(found.found, ROWS_A_PAGE, "at"),
  ];
  const rows = pageOf(result.clusters, ROWS_A_PAGE, "at").map(({ id, size, central }) => ({
    id,
    size,
    label: text(central.slice(0, 3).join(", ")),
  }));
  const unlisted = result.cluster_count - result.clusters.length;
  return card(
    "Clusters",
    {
      about: found ? `${counted(found.found, "node")} found` : "With their central nodes",
      tools: searchBox("Find a node", "search", "at"),
    },
    found
      ? nodes()
      : [
          clusterList(rows, members?.cluster, { node: null }),
          pager(result.clusters.length, ROWS_A_PAGE, "at"),
          unlisted > 0 && note(`Find a node to reach the ${count(unlisted)} smallest clusters.`),
        ],
  );
}

function membersOf({ members }, { cluster: wanted, node }) {
  const tools = h("a", { href: linkWith({ cluster: null, node: null, offset: null }) }, "Close");
  const shows = `${wanted} ${node}`;
  if (!members)
    return card("Members", { tools, shows }, note("The latest run has no such cluster."));
  const { cluster, size, nodes } = members;
  const about = [
    clusterName(cluster),
    ` has ${counted(size, "node")}`,
    node && [", among them ", h("mark", text(node))],
  ];
  return card(
    "Members",
    { about, tools, shows },
    h("div.body", { key: cluster }, chips(nodes)),
    pager(size, NODES_A_PAGE),
  );
}
