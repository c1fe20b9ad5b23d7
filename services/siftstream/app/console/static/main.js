// Follows the address, keeps the page and the overview fresh, and draws them.
//
// A page is `{ title, about, lane?, load?(params), tools?(data, params), view(data, params) }`.

import { get } from "./lib/api.js";
import { h, render } from "./lib/dom.js";
import { sentence } from "./lib/format.js";
import { command, empty, notice } from "./lib/parts.js";
import { place, session } from "./lib/session.js";
import { PAGES, sidebar } from "./navigation.js";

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
    timer = setTimeout(() => document.hidden || again(), pause);
    show(outcome);
    draw();
  };
}

const pollOverview = poll(
  () => get("overview"),
  ({ loaded, error }) => {
    session.overview = loaded ?? session.overview;
    overviewError = error;
  },
);

const pollPage = poll(
  async () => {
    const { params } = place();
    return { params, data: await shown.page.load?.(params) };
  },
  ({ loaded, error }) => Object.assign(shown, { loaded: loaded ?? shown.loaded, error }),
);

function content({ page, loaded, error }) {
  const { overview } = session;
  if (!overview) return { trouble: overviewError };
  if (error?.status === 404 && overview.lanes[page.lane]?.workers === 0) {
    const start = command(`serve --lanes ${page.lane} --port 6067`);
    return { body: empty(`No worker runs the ${page.lane} lane`, "Start one that does.", start) };
  }
  return {
    trouble: overviewError ?? error ?? (overview.problem && new Error(overview.problem)),
    tools: loaded && page.tools?.(loaded.data, loaded.params),
    body: loaded && page.view(loaded.data, loaded.params),
  };
}

function draw() {
  const { name, page } = shown;
  const { trouble, tools, body } = content(shown);
  document.title = `${page.title} · siftstream`;
  render(document.getElementById("sidebar"), sidebar(name, overviewError));
  render(
    main,
    h(
      "div.page",
      { key: name },
      h(
        "header",
        h("div", h("h1", page.title), page.about && h("p", page.about)),
        tools && h("div.tools", tools),
      ),
      h(
        "div.alerts",
        { role: "alert" },
        trouble &&
          notice(
            "bad",
            sentence(trouble.message),
            ". Trying again",
            body ? "; this may be out of date." : ".",
          ),
      ),
      body ?? (!trouble && h("p.loading", "Loading…")),
    ),
  );
}

function navigate() {
  const { name } = place();
  if (name !== shown.name) {
    if (shown.name) main.focus({ preventScroll: true });
    shown = { name, page: PAGES.get(name) ?? NOWHERE };
    scrollTo(0, 0);
    draw();
  }
  pollPage();
}

function refresh() {
  pollOverview();
  pollPage();
}

addEventListener("hashchange", navigate);
addEventListener("redraw", draw);
addEventListener("reloadpage", pollPage);
addEventListener("refresh", refresh);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
navigate();
pollOverview();
