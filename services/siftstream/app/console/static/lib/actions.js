// What happens when a control is pressed: the work, and the word on how it went.

import { h, render } from "./dom.js";
import { sentence } from "./format.js";
import { redraw, refresh } from "./session.js";

const [TOAST_MS, UNDO_MS] = [6000, 20_000];
let toastTimer;

/**
 * A click or submit handler. `work` gets the form's fields and the form, and may return a message
 * or `{ message, undo?, tone? }`. The control ignores a second press meanwhile; disabling it would
 * lose the keyboard's place.
 */
export function action(work) {
  return async (event) => {
    event.preventDefault();
    const control = event.currentTarget;
    // The second click of a double one may land on a row that has just slid under the pointer.
    if (control.ariaBusy || event.detail > 1) return;
    control.ariaBusy = "true";
    try {
      const isForm = control instanceof HTMLFormElement;
      const fields = isForm ? Object.fromEntries(new FormData(control, event.submitter)) : {};
      const outcome = await work(fields, control);
      if (outcome) toast(typeof outcome === "string" ? { message: outcome } : outcome);
    } catch (error) {
      toast({ message: sentence(error.message), tone: "bad" });
    } finally {
      control.ariaBusy = null;
      redraw();
      refresh();
    }
  };
}

/** A form's fields without those that were left empty. */
export const filledIn = (fields) =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value.trim() !== ""));

function toast({ message, tone, undo }) {
  const holder = document.getElementById("toast");
  const onclick = action(async () => (await undo()) ?? "Undone.");
  render(
    holder,
    h("p", { class: tone }, h("bdi", message), undo && h("button.small", { onclick }, "Undo")),
  );
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => render(holder, []), undo ? UNDO_MS : TOAST_MS);
}
