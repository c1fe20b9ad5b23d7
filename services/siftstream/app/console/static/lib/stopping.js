// One campaign or ring, chosen by the address's `group`: all its members, and stopping it.

import { absent, get, post, remove } from "./api.js";
import { h } from "./dom.js";
import { count, counted } from "./format.js";
import { pager, searchBox } from "./lists.js";
import { button, card, chips, note, notice, table, tabs, text } from "./parts.js";
import { previewOf } from "./preview.js";
import { link, linkWith } from "./session.js";

const [MEMBERS_A_PAGE, LARGEST_PAGE] = [20, 10_000];
const GROUPS = {
  campaign: { path: "docs/campaigns", means: ["template", "contacts", "senders"] },
  ring: { path: "graph/rings", means: ["contacts", "senders"] },
};
const MEANS = {
  template: { label: "its text", kinds: [] },
  contacts: { label: "its links and numbers", kinds: ["link", "number"] },
  senders: { label: "its senders", kinds: ["sender"] },
};
const KINDS = [
  [null, "All"],
  ["link", "Links"],
  ["number", "Numbers"],
  ["sender", "Senders"],
];

let previewed = null;

export const forgetPreview = () => (previewed = null);

const membersOf = (type, id, query) =>
  get(`${GROUPS[type].path}/${encodeURIComponent(id)}/members`, query);

export async function loadChosenGroup(type, { group: id, kind, member: search, from: offset }) {
  if (id === undefined) return null;
  const query = { kind, search, offset, limit: MEMBERS_A_PAGE };
  return { type, id, page: await membersOf(type, id, query).catch(absent) };
}

export function openGroup(id) {
  const href = linkWith({ group: id, kind: null, member: null, from: null });
  return h("a.button.small", { href }, "List or stop");
}

export function chosenGroup(chosen) {
  if (!chosen) return null;
  const { type, id, page } = chosen;
  const close = h("a.button.small.quiet", { href: linkWith({ group: null }) }, "Close");
  if (!page) return notice("warn", `The latest result has no such ${type}. `, close);
  const shows = `${type} ${id}`;
  const show = (means) => async () => {
    const request = await requestOf(type, id, means);
    previewed = { shows, means, request, ...(await post("sms/stop/preview", request)) };
  };
  const choices = GROUPS[type].means.map((it) => button(`By ${MEANS[it].label}`, show(it), null));
  return [
    card(
      `Stop ${type} #${id}`,
      { about: "You see what it would do first.", tools: [choices, close], shows },
      previewed?.shows === shows && outcome(previewed),
    ),
    members(page),
  ];
}

async function requestOf(type, id, means) {
  const request = { origin: `${type} ${id} ${means}` };
  if (means === "template") request.campaign = Number(id);
  for (const kind of MEANS[means].kinds) {
    const names = (request[`${kind}s`] = []);
    for (let offset = 0; offset === names.length; offset += LARGEST_PAGE) {
      const page = await membersOf(type, id, { kind, offset, limit: LARGEST_PAGE });
      names.push(...page.members.map(({ name }) => name));
    }
  }
  return request;
}

function outcome(preview) {
  const { means, request, entries, warnings, skipped } = preview;
  const stop = (spared) => async () => {
    const without = (names) => names?.filter((name) => !spared.includes(name));
    const { origin, links, numbers } = request;
    const body = { ...request, links: without(links), numbers: without(numbers) };
    const stored = await post("sms/stop", body);
    forgetPreview();
    const undo = async () => void (await remove("sms/policy", { origin }));
    return { message: `Stopped with ${counted(stored.entries, "entry", "entries")}.`, undo };
  };
  const warning = ({ name, settled, senders }) =>
    notice(
      "warn",
      settled ? "Settled senders use " : "Delivered messages have ",
      text(name),
      " too. ",
      chips(senders),
    );
  const shared = warnings.map(({ name }) => name);
  const canSpare = shared.length > 0 && shared.length < entries;
  return [
    h(
      "div.body.stack",
      warnings.map(warning),
      skipped.map((why) => notice("warn", "Skipped: ", text(why))),
      entries
        ? h(
            "div.tools",
            canSpare && button("Block all but those", stop(shared), "primary"),
            button(`Block ${MEANS[means].label}`, stop([]), shared.length ? null : "primary"),
            h("span.muted", counted(entries, "new entry", "new entries")),
          )
        : h("p", h("a", { href: link("policy") }, "The policy"), " has an entry for each already."),
    ),
    previewOf(preview),
  ];
}

function members({ total, found, members }) {
  const about = found === total ? `${count(total)} in all` : `${count(found)} of ${count(total)}`;
  const columns = [
    ["Kind", ({ kind }) => h("span.muted", kind)],
    ["Name", ({ name }) => text(name), "wide"],
    members[0]?.messages && ["Messages", ({ messages }) => count(messages), "number"],
  ];
  return card(
    "Links, numbers and senders",
    { about, tools: [tabs("kind", KINDS, "from"), searchBox("Search members", "member", "from")] },
    members.length
      ? table(columns.filter(Boolean), members, ({ kind, name }) => `${kind} ${name}`)
      : note("None matches the search."),
    pager(found, MEMBERS_A_PAGE, "from"),
  );
}
