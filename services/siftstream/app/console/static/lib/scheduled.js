// What the pages of the lanes with a schedule have in common.

import { absent, address, get, post } from "./api.js";
import { chooseCollection, collectionError, collectionTools } from "./collections.js";
import { h } from "./dom.js";
import { counted } from "./format.js";
import { ago, button, empty } from "./parts.js";

/** One of the users' collections. */
export async function loadChosen(lane, wanted) {
  return loadRun(await chooseCollection(lane, wanted));
}

/** A collection that the lane fills itself, and that has a page to itself. */
export async function loadOwn(lane, collection) {
  const listed = await get(`${lane}/collections`, { search: collection });
  return loadRun({ lane, collection, summary: listed.find(({ reserved }) => reserved) });
}

async function loadRun(chosen) {
  const { lane, collection, summary } = chosen;
  const [result, status] = await Promise.all([
    summary?.time && get(`${lane}/result`, { collection }).catch(absent),
    // Only the owner knows the status, and the result is worth showing while the owner is away.
    summary && get(`${lane}/status`, { collection }).catch(() => null),
  ]);
  return { ...chosen, result, status };
}

/** A picture or file of the latest run. The run's time makes the browser fetch a new one. */
export function attachment({ lane, collection, result }, name) {
  return address(`${lane}/${name}`, { collection, _: result.time });
}

export function runTools(run) {
  const { lane, collection, names, result, status } = run;
  const runNow = async () => {
    const { error, running } = await post(`${lane}/run`, undefined, { collection, wait: true });
    if (error && !running) throw new Error(`the run failed: ${error}`);
    return running ? "The run goes on; its result will show here." : "The run is done.";
  };
  return [
    result && h("span.muted", `Run ${result.run}, `, ago(result.time)),
    status?.running && h("span.muted", "Running…"),
    status?.items > 0 && button("Run now", runNow, null),
    names && collectionTools(run),
  ];
}

/** The result as `view` draws it, under any failure; without one, what to do about that. */
export function withResult({ summary, result, status }, item, nothingYet, view) {
  if (!summary) return nothingYet;
  const error = status?.error ? `The last run failed: ${status.error}` : summary.error;
  const holding = `The collection holds ${counted((status ?? summary).items, item)}.`;
  return [
    collectionError(error),
    result ? view(result) : empty(error ? "No result" : "The first run is on its way", holding),
  ];
}
