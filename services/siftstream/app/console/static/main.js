// Follows the address, keeps the page and the overview fresh, and draws them.
//
// A page is `{ title, about, lane?, load?(params), tools?(data, params), view(data, params) }`.
// `leave?()` drops what it keeps between frames.
// Its data may have `pinned`: what it chose for the parameters that the address left open.

import { get } from "./lib/api.js";
import { h, render } from "./lib/dom.js";
import { sentence } from "./lib/format.js";
import { command, empty, notice } from "./lib/parts.js";
import { link, linkWith, place, session } from "./lib/session.js";
import { PAGES, sidebar } from "./navigation.js";
import { openIncidents } from "./pages/incidents.js";

const [QUICKEST_MS, SLOWEST_MS] = [2000, 15_000];
const main = document.getElementById("page");
const NOWHERE = {
  title: "Not found",
  view: () => empty("There is no such page", "Choose one from the menu."),
};

let shown = { name: null };
let overviewError = null;

/** Calls `load` now and then, and at once when the returned function is called. */
function poll(load, show) {
  let timer;
  let latest;
  return async function again() {
    clearTimeout(timer);
    const mine = (latest = Symbol());
    const started = performance.now();
    const outcome = await load().then(
      (loaded) => ({ loaded }),
      (error) => ({ error }),
    );
    if (mine !== latest) return;
    // A costly answer is asked for less often, and a hidden tab costs the workers nothing.
    const pause = Math.min(SLOWEST_MS, Math.max(QUICKEST_MS, 3 * (performance.now() - started)));
    // Each try with a refused token would make the browser ask for the login again.
    if (outcome.error?.status !== 401) timer = setTimeout(() => document.hidden || again(), pause);
    show(outcome);
    draw();
  };
}

const pollOverview = poll(
  async () => {
    session.operator ??= await get("operator");
    return get("overview");
  },
  ({ loaded, error }) => {
    session.overview = loaded ?? session.overview;
    overviewError = error;
  },
);

const pollIncidents = poll(
  () => get("sms/incidents", { status: "open", limit: 1 }),
  ({ loaded }) => (session.openIncidents = loaded?.open),
);

const pollPage = poll(
  async () => {
    const { params } = place();
    return { params, hash: location.hash, data: await shown.page.load?.(params) };
  },
  ({ loaded, error }) => {
    if (loaded?.data?.pinned && loaded.hash === location.hash) {
      history.replaceState(null, "", linkWith(loaded.data.pinned));
      Object.assign(loaded, { params: place().params, hash: location.hash });
    }
    // What was loaded for another address must not stand in for this one.
    const kept = shown.loaded?.hash === location.hash ? shown.loaded : null;
    Object.assign(shown, { loaded: loaded ?? kept, error });
  },
);

function misaddressed(name, why) {
  const back = h("a", { href: link(name) }, "Start from the top of this page");
  return empty("This address leads nowhere", [why && `${sentence(why)}. `, back, "."]);
}

function content({ name, page, loaded, error }) {
  const { overview } = session;
  if (!overview || overviewError?.status === 401) return { trouble: overviewError };
  if (error?.status === 404 && overview.lanes[page.lane]?.workers === 0) {
    const start = command(`serve --lanes ${page.lane} --port 6067`);
    return { body: empty(`No worker runs the ${page.lane} lane`, "Start one that does.", start) };
  }
  if ([400, 404, 422].includes(error?.status)) return { body: misaddressed(name, error.message) };
  return {
    trouble: overviewError ?? error ?? (overview.problem && new Error(overview.problem)),
    tools: loaded && page.tools?.(loaded.data, loaded.params),
    body: loaded && page.view(loaded.data, loaded.params),
  };
}

function alertOf(trouble, isShowingData) {
  const advice =
    trouble.status === 401
      ? [". ", h("a", { href: location.pathname }, "Log in again"), "."]
      : `. Trying again${isShowingData ? "; this may be out of date." : "."}`;
  return notice("bad", sentence(trouble.message), advice);
}

function draw() {
  const { name, page, loaded } = shown;
  const { trouble, tools, body } = content(shown);
  const before = main.querySelector("[data-shows]")?.dataset.shows;
  document.title = `${page.title} · siftstream`;
  render(document.getElementById("sidebar"), sidebar(name, overviewError));
  render(
    main,
    h(
      "div.page",
      { key: name, class: loaded && loaded.hash !== location.hash ? "outdated" : null },
      h(
        "header",
        h("div", h("h1", page.title), page.about && h("p", page.about)),
        tools && h("div.tools", tools),
      ),
      h("div.alerts", { role: "alert" }, trouble && alertOf(trouble, Boolean(body))),
      name !== "incidents" && openIncidents(),
      body ?? (!trouble && h("p.loading", "Loading…")),
    ),
  );
  const detail = main.querySelector("[data-shows]");
  if (detail && detail.dataset.shows !== before) reveal(detail);
}

/** On a phone, what a tap has opened may lie below the fold. */
function reveal(element) {
  const { top } = element.getBoundingClientRect();
  if (top < 0 || top > 0.7 * innerHeight) element.scrollIntoView();
}

function navigate() {
  const { name, params } = place();
  if (
    name !== shown.name ||
    (shown.loaded && params.collection !== shown.loaded.params.collection)
  ) {
    if (shown.name && name !== shown.name) main.focus({ preventScroll: true });
    shown.page?.leave?.();
    shown = { name, page: PAGES.get(name) ?? NOWHERE };
    scrollTo(0, 0);
  }
  draw();
  pollPage();
}

function refresh() {
  pollOverview();
  pollIncidents();
  pollPage();
}

function pressShortcut({ key, repeat, ctrlKey, metaKey, altKey, target }) {
  if (repeat || ctrlKey || metaKey || altKey || target.matches("input, textarea, select")) return;
  main.querySelector(`[aria-keyshortcuts="${CSS.escape(key.toUpperCase())}"]`)?.click();
}

addEventListener("keydown", pressShortcut);
addEventListener("hashchange", navigate);
addEventListener("redraw", draw);
addEventListener("refresh", refresh);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
navigate();
pollOverview();
pollIncidents();
