// Long lists: searching them, paging through them, and holding them still.

import { h } from "./dom.js";
import { count } from "./format.js";
import { amend, linkWith, place } from "./session.js";

/** Keeps the address's `search`, or another parameter, as it is typed. */
export function searchBox(label, parameter = "search", offset = "offset") {
  return h("input", {
    key: parameter,
    type: "search",
    maxlength: 200,
    value: place().params[parameter] ?? "",
    oninput: ({ target }) => amend({ [parameter]: target.value || null, [offset]: null }),
    placeholder: label,
    "aria-label": label,
  });
}

function pagerLink(label, changes) {
  return h("a.button", { key: label, href: changes && linkWith(changes), tabindex: 0 }, label);
}

/** Steps through a list by the address's `offset`, or by another parameter. */
export function pager(total, size, parameter = "offset") {
  const offset = Number(place().params[parameter] ?? 0);
  if (total <= size && !offset) return null;
  const last = Math.max(0, Math.ceil(total / size) - 1) * size;
  return h(
    "div.pager",
    offset < total
      ? `${count(offset + 1)} to ${count(Math.min(total, offset + size))} of ${count(total)}`
      : `The list ends at ${count(total)}`,
    pagerLink(
      "Previous",
      offset > 0 && { [parameter]: Math.min(last, Math.max(0, offset - size)) },
    ),
    pagerLink("Next", offset < last && { [parameter]: offset + size }),
  );
}

/** For a list of unknown length: ask for one row more than `size`, and pass how many came. */
export function openPager(loaded, size) {
  const offset = Number(place().params.offset ?? 0);
  if (loaded <= size && !offset) return null;
  return h(
    "div.pager",
    pagerLink("Previous", offset > 0 && { offset: Math.max(0, offset - size) }),
    pagerLink("Next", loaded > size && { offset: offset + size }),
  );
}

/** For a list that goes back in time; `next` is the parameter's value for the next page. */
export function cursorPager(parameter, next) {
  const isNewest = place().params[parameter] === undefined;
  if (isNewest && next == null) return null;
  return h(
    "div.pager",
    pagerLink("Newest", !isNewest && { [parameter]: null }),
    pagerLink("Older", next != null && { [parameter]: next }),
  );
}

/** The part of a list, loaded whole, that `pager` points at. */
export function pageOf(rows, size, parameter = "offset") {
  const offset = Number(place().params[parameter] ?? 0);
  return rows.slice(offset, offset + size);
}

/** The rows in which some of `textsOf(row)` holds the words, in any case. */
export function matching(rows, words, textsOf) {
  const wanted = words?.trim().toLowerCase();
  if (!wanted) return rows;
  return rows.filter((row) => textsOf(row).some((it) => String(it).toLowerCase().includes(wanted)));
}
