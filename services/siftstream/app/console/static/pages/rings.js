import { absent, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { pageOf, pager, searchBox } from "../lib/lists.js";
import { card, clusterName, command, empty, facts, note, picture } from "../lib/parts.js";
import { attachment, loadOwn, runTools, withResult } from "../lib/scheduled.js";
import { chosenGroup, forgetPreview, loadChosenGroup, openGroup } from "../lib/stopping.js";

const RINGS_A_PAGE = 10;

export default {
  title: "Spam rings",
  about: "Senders tied together by the links and call-back numbers that they advertise.",
  lane: "graph",
  async load(params) {
    const search = { collection: "rings", search: params.search, limit: 1000 };
    const [run, chosen, matches] = await Promise.all([
      loadOwn("graph", "rings"),
      loadChosenGroup("ring", params),
      params.search && get("graph/nodes", search).catch(absent),
    ]);
    return { ...run, chosen, wanted: matches && new Set(matches.nodes.map((it) => it.cluster)) };
  },
  leave: forgetPreview,
  tools: (run) => [run.result && searchBox("Sender, link or number"), runTools(run)],
  view(run) {
    const advice = "A ring appears when spam from several senders shares a link or a number.";
    const nothing = empty("No spam rings yet", advice, command("send sms.inbound messages.csv"));
    return withResult(run, "edge", nothing, ({ clusters, sampled, common_links: common }) => {
      if (!clusters.length) return nothing;
      const found = clusters.filter(({ id }) => !run.wanted || run.wanted.has(id));
      const download = h("a", { href: attachment(run, "graph.gexf") }, "Download for Gephi");
      return [
        chosenGroup(run.chosen),
        h(
          "div.columns.wide-last",
          h(
            "div.stack",
            pageOf(found, RINGS_A_PAGE).map((it) => ring(it, sampled)),
            !found.length && note("None matches the search."),
            pager(found.length, RINGS_A_PAGE),
            sampled && note("The spam was sampled, so a ring may have more members."),
          ),
          card(
            "Picture",
            { about: counted(clusters.length, "ring"), tools: download },
            picture(attachment(run, "picture.svg"), "Senders, links and numbers, coloured by ring"),
            common.length > 0 && h("div.body", facts(["Too common to count", common])),
          ),
        ),
      ];
    });
  },
};

function ring(found, sampled) {
  const size = `${sampled ? "at least " : ""}${counted(found.sender_count, "sender")}`;
  return h(
    "section.card.group",
    { key: found.id },
    h("header", h("h2", clusterName(found.id), " ", size), h("div.tools", openGroup(found.id))),
    facts(
      ["Links", found.links, found.link_count],
      ["Numbers", found.numbers, found.number_count],
      ["Senders", found.senders, found.sender_count],
    ),
  );
}
