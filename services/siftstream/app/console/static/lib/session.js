// What pages share: the address, the deployment's overview, and ways to ask for a new frame.

import { queryString } from "./api.js";
import { h, render } from "./dom.js";
import { sentence } from "./format.js";

const TOAST_MS = 6000;
let toastTimer;

export const session = { overview: null };

export function place() {
  const [, name, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)/);
  return { name: name || "overview", params: Object.fromEntries(new URLSearchParams(query)) };
}

export const link = (name, params = {}) => `#/${name}${queryString(params)}`;

/** This page with some parameters changed; null takes one away. */
export const linkWith = (changes) => link(place().name, { ...place().params, ...changes });

/** Draw again from what is loaded. */
export const redraw = () => dispatchEvent(new Event("redraw"));

/** Load the page's own data again, then draw. */
export const reloadPage = () => dispatchEvent(new Event("reloadpage"));

/** Load the overview too. */
const refresh = () => dispatchEvent(new Event("refresh"));

/**
 * A click or submit handler. `work` gets the form's fields and the form, and may return a message.
 * The control ignores a second press meanwhile; disabling it would lose the keyboard's place.
 */
export function action(work) {
  return async (event) => {
    event.preventDefault();
    const control = event.currentTarget;
    if (control.ariaBusy) return;
    control.ariaBusy = "true";
    try {
      const isForm = control instanceof HTMLFormElement;
      const fields = isForm ? Object.fromEntries(new FormData(control, event.submitter)) : {};
      const message = await work(fields, control);
      if (message) toast(message);
    } catch (error) {
      toast(sentence(error.message), "bad");
    } finally {
      control.ariaBusy = null;
      redraw();
      refresh();
    }
  };
}

function toast(message, tone) {
  const holder = document.getElementById("toast");
  render(holder, h("p", { class: tone }, message));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => render(holder, []), TOAST_MS);
}
