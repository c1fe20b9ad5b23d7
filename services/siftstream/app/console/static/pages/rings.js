import { h } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { card, clusterName, command, empty, facts, note, picture } from "../lib/parts.js";
import { attachment, loadOwn, runTools, withResult } from "../lib/scheduled.js";

const SHOWN = 100;

export default {
  title: "Spam rings",
  about: "Senders tied together by the links and call-back numbers that they advertise.",
  lane: "graph",
  load: () => loadOwn("graph", "rings"),
  tools: runTools,
  view(run) {
    const advice = "A ring appears when spam from several senders shares a link or a number.";
    const nothing = empty("No spam rings yet", advice, command("send sms.inbound messages.csv"));
    return withResult(run, "edge", nothing, ({ clusters, common_links: common }) => {
      if (!clusters.length) return nothing;
      const download = h("a", { href: attachment(run, "graph.gexf") }, "Download for Gephi");
      return h(
        "div.columns.wide-last",
        h(
          "div.stack",
          clusters.slice(0, SHOWN).map(ring),
          clusters.length > SHOWN &&
            note(`${count(clusters.length - SHOWN)} smaller rings are not shown.`),
        ),
        card(
          "Picture",
          { about: counted(clusters.length, "ring"), tools: download },
          picture(attachment(run, "picture.svg"), "Senders, links and numbers, coloured by ring"),
          common.length > 0 && h("div.body", facts(["Too common to count", common])),
        ),
      );
    });
  },
};

function ring(found) {
  return h(
    "section.card.group",
    { key: found.id },
    h("header", h("h2", clusterName(found.id), " ", counted(found.sender_count, "sender"))),
    facts(
      ["Links", found.links, found.link_count],
      ["Numbers", found.numbers, found.number_count],
      ["Senders", found.senders, found.sender_count],
    ),
  );
}
