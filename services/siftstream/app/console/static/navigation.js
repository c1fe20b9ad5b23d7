import { logOut } from "./lib/api.js";
import { h } from "./lib/dom.js";
import { compact, counted } from "./lib/format.js";
import { link, session } from "./lib/session.js";
import audit from "./pages/audit.js";
import campaigns from "./pages/campaigns.js";
import corrections from "./pages/corrections.js";
import customers from "./pages/customers.js";
import deadLetters from "./pages/dead-letters.js";
import documents from "./pages/documents.js";
import graph from "./pages/graph.js";
import incidents from "./pages/incidents.js";
import messages from "./pages/messages.js";
import overview, { concerns } from "./pages/overview.js";
import policy from "./pages/policy.js";
import review from "./pages/review.js";
import rings from "./pages/rings.js";
import rules, { whySpam } from "./pages/rules.js";
import verdicts from "./pages/verdicts.js";
import xml from "./pages/xml.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

// Each entry is the page's name in the address, the page, and its icon on a grid of 16.
const MENU = {
  Watch: [
    ["overview", overview, "M1.5 8.5h3l2-5.5 3 10 2-4.5h3"],
    ["verdicts", verdicts, "M2 3h12v8H7l-3 3v-3H2z"],
    ["messages", messages, `${ring(7, 7, 4.5)}M10.5 10.5l4 4`],
  ],
  "Stop attacks": [
    ["incidents", incidents, "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1"],
    ["campaigns", campaigns, "M2 6v4h3l8 3.5v-11L5 6zM5 10l1 4"],
    ["rings", rings, ring(5.5, 8, 4) + ring(10.5, 8, 4)],
    ["policy", policy, "M8 1.5l5.5 2v4c0 3.5-2.5 6-5.5 7-3-1-5.5-3.5-5.5-7v-4z"],
  ],
  "Teach the filter": [
    ["review", review, "M2.5 8.5l3.5 3.5 7.5-8"],
    ["corrections", corrections, "M2.5 13.5l1-3.5 7.5-7.5 2.5 2.5-7.5 7.5zM9.5 4l2.5 2.5"],
    ["why-spam", whySpam, `${ring(8, 8, 6.5)}M6 6.5a2 2 0 1 1 2 2v.5M8 11.5v.1`],
  ],
  "Follow feeds": [
    ["documents", documents, "M3.5 1.5h6l3 3v10h-9zM6 8h4M6 11h4"],
    ["xml", xml, "M5 4.5L1.5 8 5 11.5M11 4.5L14.5 8 11 11.5M9 3l-2 10"],
    [
      "graph",
      graph,
      `${ring(3.5, 8, 2) + ring(12, 3.5, 2) + ring(12, 12.5, 2)}M5.3 7l5-2.5M5.3 9l5 2.5`,
    ],
    ["rules", rules, "M2 3.5h.5M5.5 3.5H14M2 8h.5M5.5 8H14M2 12.5h.5M5.5 12.5H11"],
  ],
  Administer: [
    ["customers", customers, `${ring(8, 5, 2.75)}M2.5 14c.5-5 10.5-5 11 0`],
    ["dead-letters", deadLetters, "M2 3.5h12v9H2zM2 4l6 5 6-5"],
    ["audit", audit, `${ring(8, 8, 6.5)}M8 4.5V8l2.5 1.5`],
  ],
};

export const PAGES = new Map(Object.values(MENU).flat());

export function sidebar(current, unreachable) {
  const waiting = new Map([
    [deadLetters, session.overview?.dead_letters?.letters],
    [incidents, session.openIncidents],
  ]);
  const entry = ([name, page, icon]) =>
    h(
      "a",
      { key: name, href: link(name), "aria-current": name === current && "page" },
      h("svg", { viewBox: "0 0 16 16", "aria-hidden": "true" }, h("path", { d: icon })),
      page.title,
      waiting.get(page) > 0 && h("span.tally", compact(waiting.get(page))),
    );
  return [
    h(
      "button.skip",
      { onclick: () => document.getElementById("page").focus() },
      "Skip to the page",
    ),
    h(
      "a.brand",
      { href: link("overview") },
      h("img", { src: "console/logo.svg", alt: "" }),
      "siftstream",
    ),
    h(
      "nav",
      Object.entries(MENU).map(([group, entries]) => [h("p", group), entries.map(entry)]),
    ),
    h(
      "footer",
      health(unreachable),
      login(session.operator),
      h(
        "p",
        h("a", { href: "openapi.json" }, "OpenAPI"),
        " · ",
        h("a", { href: "metrics" }, "Metrics"),
      ),
    ),
  ];
}

function login(operator) {
  // The worker has no token.
  if (!operator || operator.name === "local") return null;
  return h(
    "div.login",
    h("bdi", operator.name, operator.read_only && " (read-only)"),
    h("button.small.quiet", { onclick: logOut }, "Log out"),
  );
}

function health(unreachable) {
  const state = (tone, label) => h("a.health", { href: link("overview"), class: tone }, label);
  if (unreachable) return state("bad", unreachable.status === 401 ? "Logged out" : "No answer");
  if (!session.overview) return null;
  const { length } = concerns(session.overview);
  if (length) return state("warn", counted(length, "concern"));
  return state("good", `${counted(session.overview.workers.length, "worker")} ready`);
}
