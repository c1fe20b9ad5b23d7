// Choosing a collection, and what can be done with any one.

import { get, remove } from "./api.js";
import { h } from "./dom.js";
import { button, notice } from "./parts.js";
import { link, place } from "./session.js";

/** The address's collection; else the default one, or the first when that has nothing. */
export async function chooseCollection(lane, wanted) {
  const listed = (await get(`${lane}/collections`)).filter(({ reserved }) => !reserved);
  const names = listed.map(({ collection }) => collection);
  const collection = wanted ?? (names.includes("default") || !names.length ? "default" : names[0]);
  const summary = listed.find((each) => each.collection === collection);
  return {
    lane,
    collection,
    summary,
    names: [...new Set([collection, ...names])].sort(),
    pinned: summary && { collection },
  };
}

export function collectionTools({ lane, collection, summary, names }) {
  const onchange = ({ target }) =>
    (location.hash = link(place().name, { collection: target.value }));
  const option = (name) =>
    h("option", { key: name, value: name, selected: name === collection }, name);
  const drop = async () => {
    if (!confirm(`Drop “${collection}” with its results and history, for good?`)) return null;
    await remove(`${lane}/collections`, { collection });
    return `“${collection}” is dropped.`;
  };
  return [
    h("label.picker", "Collection", h("select", { onchange }, names.map(option))),
    summary && button("Drop", drop, "quiet"),
  ];
}

export const collectionError = (error) => error && notice("bad", h("bdi", error));
