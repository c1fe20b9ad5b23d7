// What pages share: the address, the deployment's overview, and ways to ask for a new frame.

import { queryString } from "./api.js";

export const session = { overview: null, operator: null };

export function place() {
  const [, name, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)/);
  return { name: name || "overview", params: Object.fromEntries(new URLSearchParams(query)) };
}

export const link = (name, params = {}) => `#/${name}${queryString(params)}`;

/** This page with some parameters changed; null takes one away. */
export const linkWith = (changes) => link(place().name, { ...place().params, ...changes });

/** Follows `linkWith`, in place of the present step in the browser's history. */
export const amend = (changes) => location.replace(linkWith(changes));

/** Draw again from what is loaded. */
export const redraw = () => dispatchEvent(new Event("redraw"));

/** Load the page's data and the overview again, then draw. */
export const refresh = () => dispatchEvent(new Event("refresh"));
