import { get, post, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, counted, duration } from "../lib/format.js";
import { pager, searchBox } from "../lib/lists.js";
import { ago, badge, button, card, facts, note, notice, tabs } from "../lib/parts.js";
import { previewOf } from "../lib/preview.js";
import { link, linkWith, session } from "../lib/session.js";

const [INCIDENTS_A_PAGE, SENDERS_SHOWN] = [10, 10];
const KINDS = {
  sim_farm: ["SIM farm", "Ordinary numbers that send one text to many strangers."],
  pumping: ["SMS pumping", "Codes to a dense or unusual range of numbers."],
};
const TONES = { open: "bad", blocked: "good" };
const STATUSES = [
  [null, "All"],
  ["open", "Open"],
  ["blocked", "Blocked"],
  ["dismissed", "Dismissed"],
  ["ended", "Ended"],
];

let previewed = null;

const path = (id) => `sms/incidents/${encodeURIComponent(id)}`;

export default {
  title: "Incidents",
  about: "Attacks that show in who writes to whom. Nothing is blocked until you say so.",
  lane: "sms",
  async load({ search, status, offset, whole }) {
    const [page, opened] = await Promise.all([
      get("sms/incidents", { search, status, offset, limit: INCIDENTS_A_PAGE }),
      whole && get(path(whole)),
    ]);
    return { ...page, opened };
  },
  leave: () => (previewed = null),
  view: (page) => [incidents(page), standingRules(page.rules)],
};

/** For every other page. */
export function openIncidents() {
  const { openIncidents: open } = session;
  const words = `${counted(open, "incident is", "incidents are")} open`;
  const href = link("incidents", { status: "open" });
  return open > 0 && notice("bad", h("a", { href }, words), ".");
}

function incidents({ total, found, incidents, opened }) {
  const shown = (it) => (it.id === opened?.id ? row(opened, Infinity) : row(it, SENDERS_SHOWN));
  return card(
    "Raised",
    {
      about: found === total ? counted(total, "incident") : `${count(found)} of ${count(total)}`,
      tools: [tabs("status", STATUSES), searchBox("Search")],
    },
    incidents.length
      ? h("ul.rows", incidents.map(shown))
      : note(total ? "None matches the search." : "None yet."),
    pager(found, INCIDENTS_A_PAGE),
  );
}

function row(incident, sendersShown) {
  const { id, kind, status, senders, sender_count: senderCount } = incident;
  return h(
    "li.group",
    { key: id, tabindex: -1 },
    h(
      "header.tools",
      h("span.strong", KINDS[kind][0], `: about ${counted(incident.recipients, "recipient")}`),
      badge(status, TONES[status]),
    ),
    incident.examples.map((example) => h("blockquote", { dir: "auto" }, example)),
    facts(
      ["Ranges", incident.prefixes.map((prefix) => `${prefix}…`)],
      ["Senders", senders.slice(0, sendersShown), senderCount],
      ["Customers", incident.customers],
    ),
    h(
      "p.meta",
      h("span", "First seen ", ago(incident.first_seen)),
      h("span", "last seen ", ago(incident.last_seen)),
      senderCount > sendersShown && h("a", { href: linkWith({ whole: id }) }, "All senders"),
    ),
    h("div.tools", controls(incident)),
    previewed?.id === id && previewOf(previewed),
  );
}

function controls({ id, status }) {
  if (status === "blocked") {
    return h("a", { href: link("policy", { search: `incident ${id}` }) }, "Its policy entry");
  }
  const dismissal = `${path(id)}/dismissal`;
  const reopen = async () => void (await remove(dismissal));
  const dismiss = async () => {
    await post(dismissal);
    return { message: "The incident is dismissed.", undo: reopen };
  };
  const preview = async () => void (previewed = { id, ...(await get(`${path(id)}/preview`)) });
  const block = async () => {
    const { entries, replaced } = await post(`${path(id)}/block`);
    previewed = null;
    const undo = async () => void (await remove(`sms/policy/${entries[0].id}`));
    return { message: "The incident is blocked.", undo: !replaced.length && undo };
  };
  return [
    button("Block", block, "small primary"),
    button("Preview", preview),
    status === "dismissed" ? button("Reopen", reopen) : button("Dismiss", dismiss),
  ];
}

function standingRules(rules) {
  const rule = ({ kind, block, seconds }) => {
    const [name, meaning] = KINDS[kind];
    const toggle = async () => {
      await post("sms/incidents/rules", { kind, block: !block });
      return block ? "They are only raised again." : "From now on each is blocked for a day.";
    };
    const effect = seconds ? `blocked for ${duration(seconds)}` : "blocked for ever";
    return h(
      "li.group",
      { key: kind },
      h(
        "header.tools",
        h("span.strong", name),
        block ? badge(effect, "good") : badge("only raised"),
      ),
      h("p.muted", meaning),
      h("div.tools", button(block ? "Only raise them" : "Always block them", toggle)),
    );
  };
  const about = "What happens to an incident before anyone has looked at it.";
  return card("Standing rules", { about }, h("ul.rows", rules.map(rule)));
}
