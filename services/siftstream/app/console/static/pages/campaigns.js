import { get } from "../lib/api.js";
import { bars } from "../lib/charts.js";
import { h } from "../lib/dom.js";
import { count, counted, duration, percent } from "../lib/format.js";
import { matching, pageOf, pager, searchBox } from "../lib/lists.js";
import {
  ago,
  badge,
  clusterColour,
  clusterName,
  command,
  empty,
  facts,
  note,
  tiles,
} from "../lib/parts.js";
import { loadOwn, runTools, withResult } from "../lib/scheduled.js";
import { chosenGroup, forgetPreview, loadChosenGroup, openGroup } from "../lib/stopping.js";

const CAMPAIGNS_A_PAGE = 12;
const TONES = { new: "bad", up: "bad", down: "good" };

export default {
  title: "Campaigns",
  about: "Spam written from one template, largest first.",
  lane: "docs",
  async load(params) {
    const [run, current, chosen] = await Promise.all([
      loadOwn("docs", "campaigns"),
      get("docs/campaigns"),
      loadChosenGroup("campaign", params),
    ]);
    return { ...run, result: current.run ? current : null, chosen };
  },
  leave: forgetPreview,
  tools: (run) => [run.result && searchBox("Search"), runTools(run)],
  view(run, { search }) {
    const advice = "Campaigns appear once the filter has caught spam messages that are alike.";
    const nothing = empty("No campaigns yet", advice, command("send sms.inbound messages.csv"));
    return withResult(run, "message", nothing, (result) => {
      const found = matching(result.clusters, search, textsOf);
      const cards = pageOf(found, CAMPAIGNS_A_PAGE).map((it) => campaign(it, result));
      return [
        headline(result),
        chosenGroup(run.chosen),
        !result.clusters.length && nothing,
        search && !found.length && note("None matches the search."),
        h("div.grid", cards),
        pager(found.length, CAMPAIGNS_A_PAGE),
      ];
    });
  },
};

const sendersOf = ({ senders }) => senders.map(({ sender }) => sender);
const textsOf = (it) => [`#${it.id}`, it.sample, ...it.links, ...it.numbers, ...sendersOf(it)];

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

function trend({ trend, growth, recent, earlier }, period) {
  const title = `${count(recent)} in the last ${duration(period)}, ${count(earlier)} in the one before`;
  const change = ["up", "down"].includes(trend) ? ` ${percent(Math.abs(growth))}` : "";
  return h("span", { title }, badge(trend + change, TONES[trend]));
}

function campaign(found, { period_seconds: period, sampled }) {
  return h(
    "section.card.group",
    { key: found.id },
    h(
      "header",
      h("h2", clusterName(found.id), sampled ? " about " : " ", counted(found.size, "message")),
      h("div.tools", trend(found, period), bars(found.timeline, clusterColour(found.id))),
    ),
    h("blockquote", { dir: "auto" }, found.sample),
    facts(
      ["Senders", sendersOf(found), found.sender_count],
      ["Links", found.links, found.link_count],
      ["Numbers", found.numbers, found.number_count],
    ),
    h(
      "p.meta",
      h("span", "First seen ", ago(found.first_seen)),
      h("span", "last seen ", ago(found.last_seen)),
    ),
    h("div.tools", openGroup(found.id)),
  );
}
