// What the pages of the lanes with a schedule have in common.

import { absent, address, get, getVersion, post } from "./api.js";
import { h } from "./dom.js";
import { counted } from "./format.js";
import { ago, collectionPicker, empty, notice } from "./parts.js";
import { action } from "./session.js";

/** The address's collection; else the default one, or the first when that has nothing. */
export function chooseCollection(listed, wanted) {
  const names = listed.map(({ collection }) => collection);
  const collection = wanted ?? (names.includes("default") || !names.length ? "default" : names[0]);
  return { collection, names: [...new Set([collection, ...names])].sort() };
}

/** One of the users' collections; `own` is the lane's, which has a page to itself. */
export async function loadChosen(lane, wanted, own) {
  const listed = await get(`${lane}/collections`);
  const offered = listed.filter(({ collection }) => collection !== own);
  const { collection, names } = chooseCollection(offered, wanted === own ? null : wanted);
  return { names, ...(await loadRun(lane, collection, listed)) };
}

export async function loadOwn(lane, collection) {
  return loadRun(lane, collection, await get(`${lane}/collections`));
}

async function loadRun(lane, collection, listed) {
  const time = listed.find((each) => each.collection === collection)?.time;
  const [result, status] = await Promise.all([
    time && getVersion(time, `${lane}/result`, { collection }).catch(absent),
    // Only the owner knows the status, and the result is worth showing while the owner is away.
    get(`${lane}/status`, { collection }).catch(() => null),
  ]);
  return { lane, collection, result, status };
}

/** A picture or file of the latest run. The run's time makes the browser fetch a new one. */
export function attachment({ lane, collection, result }, name) {
  return address(`${lane}/${name}`, { collection, time: result.time });
}

export function runTools({ lane, collection, names, result, status }) {
  const onclick = action(async () => {
    const { error, running } = await post(`${lane}/run`, undefined, { collection, wait: true });
    if (error && !running) throw new Error(`the run failed: ${error}`);
    return running ? "The run goes on; its result will show here." : "The run is done.";
  });
  return [
    result && h("span.muted", `Run ${result.run}, `, ago(result.time)),
    names?.length > 1 && collectionPicker(names, collection),
    status?.items > 0 && h("button", { onclick }, status.running ? "Running…" : "Run now"),
  ];
}

/** The result as `view` draws it, under any failure; without one, what to do about that. */
export function withResult({ result, status }, item, nothingYet, view) {
  const waiting = () =>
    empty("The first run is on its way", `The collection holds ${counted(status.items, item)}.`);
  return [
    status?.error && notice("bad", "The last run failed: ", h("bdi", status.error)),
    result ? view(result) : status?.items ? waiting() : nothingYet,
  ];
}
