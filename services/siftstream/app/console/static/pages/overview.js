import { sparkline, timeChart } from "../lib/charts.js";
import { h } from "../lib/dom.js";
import { bytes, count, counted, duration, finePercent, rate, sum } from "../lib/format.js";
import { ago, badge, card, command, empty, notice, table, tiles } from "../lib/parts.js";
import { link, session } from "../lib/session.js";

// Each lane's name for people, and its page.
const LANES = {
  sms: ["SMS", "verdicts"],
  xml: ["XML", "xml"],
  docs: ["Documents", "documents"],
  graph: ["Graph", "graph"],
  rules: ["Rules", "rules"],
};
// A run is overdue while it runs, so a little of that is normal.
const OVERDUE_SECONDS = 300;
const NONE = h("span.muted", "–");

export default {
  title: "Overview",
  about: "Every worker and lane of the deployment.",
  tools: () => h("span.muted", `Served by ${session.overview.served_by}`),
  view() {
    const { overview } = session;
    return [
      concerns(overview)
        .filter((concern) => concern !== overview.problem)
        .map((concern) => notice("warn", concern)),
      headline(overview),
      overview.lanes.sms.workers > 0 && verdicts(overview),
      lanes(overview),
      workers(overview),
    ];
  },
};

/** What an operator should look into, as sentences. */
export function concerns({ problem, workers, lanes }) {
  if (problem) return [problem];
  const ofWorker = ({ address, problem, lanes }) =>
    problem
      ? `The worker at ${address} ${problem}, so the figures leave out its share.`
      : Object.entries(lanes).map(
          ([lane, why]) => why && `The ${lane} lane at ${address} is not ready: ${why}.`,
        );
  const ofLane = ([lane, { workers, lag, expired, overdue_seconds: overdue }]) => [
    !workers &&
      lag &&
      `No worker runs the ${lane} lane, and ${counted(lag, "record waits", "records wait")} for it.`,
    expired && `Kafka deleted ${counted(expired, "record")} before the ${lane} lane read them.`,
    overdue > OVERDUE_SECONDS && `A run of the ${lane} lane is ${duration(overdue)} overdue.`,
  ];
  return [...workers.flatMap(ofWorker), ...Object.entries(lanes).flatMap(ofLane)].filter(Boolean);
}

function headline({ problem, lanes, sms, dead_letters: letters, step_seconds: step }) {
  const total = (field) => sum(Object.values(lanes).map((lane) => lane[field]));
  const judged = sms.spam_ratio !== null;
  return tiles(
    {
      label: "Throughput",
      value: rate(total("rate")),
      unit: "/s",
      detail: "records, in all lanes",
    },
    {
      label: "Lag",
      value: problem ? "–" : count(total("lag")),
      detail: "records waiting in Kafka",
    },
    {
      label: "Spam ratio",
      value: judged ? finePercent(sms.spam_ratio) : "–",
      detail: judged
        ? `over the last ${duration(sms.ham_rates.length * step)}`
        : "no recent messages",
      href: link("verdicts"),
    },
    {
      label: "Dead letters",
      value: letters ? count(letters.letters) + (letters.complete ? "" : "+") : "–",
      detail: "waiting for a replay",
      tone: letters?.letters ? "warn" : null,
      href: link("dead-letters"),
    },
  );
}

function verdicts({ sms, step_seconds: step }) {
  if (sms.spam_ratio === null) {
    const send = command("send sms.inbound messages.csv");
    return card(
      "SMS verdicts",
      {},
      empty("No messages lately", "Send a file of them, or point a gateway at /v1/sms.", send),
    );
  }
  const series = [
    { values: sms.ham_rates, tone: "ham" },
    { values: sms.spam_rates, tone: "spam" },
  ];
  const legend = series.map(({ tone }) => h("span.legend", { key: tone, class: tone }, tone));
  return card(
    "SMS verdicts",
    { about: "Messages a second", tools: legend },
    timeChart(series, step, `Ham and spam a second; ${finePercent(sms.spam_ratio)} is spam`),
  );
}

function laneState({ workers, ready_workers: ready, lag }) {
  if (!workers) return badge("no worker", lag ? "bad" : null);
  if (ready === workers) return badge(workers > 1 ? `ready on ${workers}` : "ready", "good");
  return badge(`ready on ${ready} of ${workers}`, ready ? "warn" : "bad");
}

function lanes({ lanes, dead_letters: letters }) {
  const rows = Object.entries(lanes).map(([name, lane]) => ({ name, ...lane }));
  const refused = ({ name }) =>
    sum(letters.causes.filter(({ lane }) => lane === name).map((it) => it.letters));
  const ifReady = (cell) => (lane) => (lane.ready_workers || lane.lag ? cell(lane) : NONE);
  return card(
    "Lanes",
    {},
    table(
      [
        [
          "Lane",
          ({ name }) => h("a.strong", { href: link(LANES[name][1]) }, LANES[name][0]),
          "unbroken",
        ],
        ["State", laneState],
        ["Traffic", ({ rates }) => sparkline(rates), "optional"],
        ["Records/s", ifReady((lane) => rate(lane.rate)), "number"],
        ["Lag", ifReady(({ lag }) => count(lag)), "number"],
        ["Dead letters", (lane) => (letters ? count(refused(lane)) : NONE), "number"],
        ["Last batch", ({ last_batch: time }) => (time ? ago(time) : NONE), "number"],
        ["Last run", ({ last_run: time }) => (time ? ago(time) : NONE), "number"],
      ],
      rows,
      ({ name }) => name,
    ),
  );
}

function workerState({ problem, lanes }) {
  if (problem) return badge(problem, "bad");
  return Object.values(lanes).some(Boolean) ? badge("not ready", "warn") : badge("ready", "good");
}

function workers({ workers, time }) {
  const reported = (cell) => (worker) => (worker.problem ? NONE : cell(worker));
  return card(
    "Workers",
    {},
    table(
      [
        ["Address", ({ address }) => h("span.strong", address), "unbroken"],
        ["State", workerState],
        ["Lanes", ({ lanes }) => Object.keys(lanes).join(", "), "unbroken"],
        ["Records/s", reported((worker) => rate(worker.rate)), "number"],
        ["Partitions", reported(({ partitions }) => count(partitions)), "number"],
        ["Memory", reported((worker) => bytes(worker.memory_bytes)), "number"],
        ["Up", reported(({ started }) => duration(time - started)), "number"],
        ["Version", reported(({ version }) => version), "number"],
      ],
      workers,
      ({ address }) => address,
    ),
  );
}
