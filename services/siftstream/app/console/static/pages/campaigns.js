import { bars } from "../lib/charts.js";
import { h } from "../lib/dom.js";
import { count, counted, duration, percent } from "../lib/format.js";
import {
  ago,
  badge,
  clusterColour,
  clusterName,
  command,
  empty,
  facts,
  tiles,
} from "../lib/parts.js";
import { loadOwn, runTools, withResult } from "../lib/scheduled.js";

// Less change than this is noise.
const STEADY = 0.25;

export default {
  title: "Campaigns",
  about: "Spam written from one template, largest first.",
  lane: "docs",
  load: () => loadOwn("docs", "campaigns"),
  tools: runTools,
  view(run) {
    const advice = "Campaigns appear once the filter has caught spam messages that are alike.";
    const nothing = empty("No campaigns yet", advice, command("send sms.inbound messages.csv"));
    return withResult(run, "message", nothing, (result) => [
      headline(result),
      result.clusters.length
        ? h(
            "div.grid",
            result.clusters.map((it) => campaign(it, result)),
          )
        : nothing,
    ]);
  },
};

function headline({ campaigns, clusters, messages, unmatched, sampled, since, time }) {
  return tiles(
    {
      label: "Campaigns",
      value: count(campaigns),
      detail:
        campaigns > clusters.length
          ? `the largest ${clusters.length} are shown`
          : `over the last ${duration(time - since)}`,
    },
    {
      label: "Spam messages",
      value: count(messages),
      detail: sampled ? "estimated from a sample" : "all counted",
    },
    {
      label: "In a campaign",
      value: percent(1 - unmatched / messages),
      detail: `${counted(unmatched, "message")} like no other`,
    },
  );
}

function trend({ growth, recent, earlier }, period) {
  const title = `${count(recent)} in the last ${duration(period)}, ${count(earlier)} in the one before`;
  const label = () => {
    if (!recent) return badge("quiet");
    if (growth === null) return badge("new", "bad");
    if (Math.abs(growth) < STEADY) return badge("steady");
    return growth > 0
      ? badge(`up ${percent(growth)}`, "bad")
      : badge(`down ${percent(-growth)}`, "good");
  };
  return h("span", { title }, label());
}

function campaign(found, { period_seconds: period }) {
  return h(
    "section.card.group",
    { key: found.id },
    h(
      "header",
      h("h2", clusterName(found.id), " ", counted(found.size, "message")),
      h("div.tools", trend(found, period), bars(found.timeline, clusterColour(found.id))),
    ),
    h("blockquote", { dir: "auto" }, found.sample),
    facts(
      ["Senders", found.senders.map(({ sender }) => sender), found.sender_count],
      ["Links", found.links],
      ["Numbers", found.numbers],
    ),
    h(
      "p.meta",
      h("span", "First seen ", ago(found.first_seen)),
      h("span", "last seen ", ago(found.last_seen)),
    ),
  );
}
