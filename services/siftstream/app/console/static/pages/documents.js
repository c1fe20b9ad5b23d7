import { absent, get, post } from "../lib/api.js";
import { bars } from "../lib/charts.js";
import { h } from "../lib/dom.js";
import { count, counted, duration, percent } from "../lib/format.js";
import { matching, pager, searchBox } from "../lib/lists.js";
import {
  ago,
  badge,
  card,
  chips,
  clusterColour,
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
import { excerpts, finder, loadFound, loadRelated, related } from "./document-search.js";

const DOCUMENTS_A_PAGE = 5;

export default {
  title: "Documents",
  about: "Documents grouped by topic.",
  lane: "docs",
  async load(params) {
    const { collection, cluster, offset, id } = params;
    const run = await loadChosen("docs", collection);
    const clusters = run.result?.clusters ?? [];
    const chosen = cluster ? clusters.find((it) => String(it.id) === cluster) : clusters[0];
    const query = {
      collection: run.collection,
      cluster: chosen?.id,
      offset,
      limit: DOCUMENTS_A_PAGE,
    };
    const [members, opened, alike, found] = await Promise.all([
      chosen && get("docs/members", query).catch(absent),
      id && get("docs/document", { collection: run.collection, id }).catch(absent),
      id && loadRelated(run.collection, id),
      run.result && loadFound(run.collection, params),
    ]);
    return { ...run, chosen, members, opened, alike, found };
  },
  tools: runTools,
  view(run, params) {
    const advice = "Send JSON Lines or CSV with an id and a text, or a folder of text files.";
    const nothing = empty("No documents yet", advice, command("send docs.inbound documents.jsonl"));
    return withResult(run, "document", nothing, () => [
      finder(run.found, params),
      h(
        "div.columns",
        clusters(run, params),
        params.id ? whole(run, params) : cluster(run, params),
      ),
      pictures(run, params),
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

const fitting = (fit) => (fit == null ? "" : ` (fit ${percent(fit)})`);

function mark(topic) {
  if (topic.new) return [badge("new", "good"), " "];
  return topic.surging && [badge("surging", "bad"), " "];
}

function clusters({ collection, result, chosen }, { search }) {
  const tryText = oneLineForm("Try a text", "Place", async (text) => {
    const { cluster, fit } = await post("docs/place", { text }, { collection });
    if (cluster === null) return `That text fits no cluster${fitting(fit)}.`;
    location.hash = linkWith({ cluster, offset: null, id: null });
    return `That text would join cluster #${cluster}${fitting(fit)}.`;
  });
  const found = matching(result.clusters, search, ({ words }) => words);
  const rows = found.map((topic) => {
    const named = text(topic.words.slice(0, 5).join(", ") || "(no words)");
    const label = h("span", mark(topic), topic.leftover && h("span.muted", "Left over: "), named);
    return { id: topic.id, size: topic.size, label };
  });
  const about = counted(result.items, "document");
  return card(
    "Clusters",
    { about, tools: [searchBox("Search topics"), tryText] },
    clusterList(rows, chosen?.id, { id: null }),
  );
}

function whole({ opened, alike }, { id }) {
  const tools = h("a", { href: linkWith({ id: null }) }, "Close");
  const heading = { about: text(id), tools, shows: id };
  if (!opened) return card("Document", heading, note("The collection has no such document."));
  const isIn = opened.cluster === null ? "In no cluster" : ["In ", clusterName(opened.cluster)];
  return card(
    "Document",
    heading,
    h(
      "div.body.fields",
      h(
        "p.meta",
        h(
          "span",
          isIn,
          opened.nearest === (opened.cluster ?? opened.nearest) && fitting(opened.fit),
        ),
        ago(opened.time),
      ),
      metadata(opened.metadata),
      h("p.prose", { dir: "auto" }, opened.text),
    ),
    related(alike),
  );
}

function timeline({ id, timeline: counts, recent, earlier, growth }, result) {
  const change = growth ? `, ${growth > 0 ? "up" : "down"} ${percent(Math.abs(growth))}` : "";
  const period = duration(result.period_seconds);
  const date = (seconds) => new Date(seconds * 1000).toLocaleString();
  return h(
    "div.body.fields",
    h("div", { title: counts.join(", ") }, bars(counts, clusterColour(id))),
    h(
      "p.meta",
      h("span", `${date(result.since)} to ${date(result.until)}`),
      h("span", `${count(recent)} in the last ${period}, ${count(earlier)} before that${change}`),
    ),
  );
}

function cluster({ chosen, members, result }, { cluster: shows }) {
  if (!chosen) return card("Cluster", { shows }, note("The latest run has no such cluster."));
  const about = [mark(chosen), clusterName(chosen.id), ` has ${counted(chosen.size, "document")}`];
  return card(
    "Cluster",
    { about, shows },
    h("div.body", { key: chosen.id }, chips(chosen.words)),
    result.until > result.since && timeline(chosen, result),
    h("h3", "Most typical"),
    excerpts(chosen.typical),
    h("h3", "Newest"),
    excerpts(members ?? []),
    pager(chosen.size, DOCUMENTS_A_PAGE),
  );
}
