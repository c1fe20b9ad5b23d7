// The pieces that pages are built from.

import { h } from "./dom.js";
import { count, duration } from "./format.js";
import { action, link, linkWith, place, session } from "./session.js";

/** Users' text, kept from turning the writing direction of what is around it. */
export const text = (content) => h("bdi", content);

export const badge = (label, tone) => h("span.badge", { class: tone }, label);

export function chips(values, total = values.length) {
  return h(
    "span.chips",
    values.map((value) => h("bdi.chip", value)),
    total > values.length && h("span.muted", `and ${count(total - values.length)} more`),
  );
}

export const note = (...content) => h("p.note", content);

export const notice = (tone, ...content) => h("p.notice", { class: tone }, content);

export function card(title, { about, tools } = {}, ...content) {
  return h(
    "section.card",
    { key: title },
    h("header", h("div", h("h2", title), about && h("p", about)), tools && h("div.tools", tools)),
    content,
  );
}

/** Each tile is `{ label, value, unit?, detail?, tone?, href? }`. */
export function tiles(...all) {
  return h(
    "div.tiles",
    all.map(({ label, value, unit, detail, tone, href }) =>
      h(
        href ? "a.tile" : "div.tile",
        { key: label, href, class: tone },
        h("span.label", label),
        h("strong", value, unit && h("small", ` ${unit}`)),
        detail && h("span.detail", detail),
      ),
    ),
  );
}

/** Each column is `[heading, cell(row), class?]`. */
export function table(columns, rows, key, isChosen = () => false) {
  return h(
    "div.scroller",
    h(
      "table",
      h(
        "thead",
        h(
          "tr",
          columns.map(([heading, , kind]) => h("th", { class: kind }, heading)),
        ),
      ),
      h(
        "tbody",
        rows.map((row) =>
          h(
            "tr",
            { key: key(row), class: isChosen(row) ? "chosen" : null },
            columns.map(([, cell, kind]) => h("td", { class: kind }, cell(row))),
          ),
        ),
      ),
    ),
  );
}

export function empty(title, advice, command) {
  return h("div.empty", h("h2", title), h("p", advice), command && h("pre.command", command));
}

/** A command that reaches this deployment's Kafka. */
export function command(words) {
  const { brokers, prefix } = session.overview;
  return `siftstream ${words} --brokers ${brokers}${prefix ? ` --prefix ${prefix}` : ""}`;
}

/** By the worker's clock, which need not agree with the browser's. */
export function ago(seconds) {
  const age = session.overview.time - seconds;
  const title = new Date(seconds * 1000).toLocaleString();
  return h("time", { title }, age < 3 ? "just now" : `${duration(age)} ago`);
}

export function meter(share, colour) {
  return h("span.meter", { "--share": share, "--colour": colour, "aria-hidden": "true" });
}

/** The hue that the lanes' pictures give a cluster. */
export const clusterColour = (id) => `hsl(${((0.58 + 0.381966 * id) % 1) * 360} 60% 50%)`;

export function clusterName(id) {
  return h("span.cluster", { "--colour": clusterColour(id) }, `#${id}`);
}

/** Clusters to choose from by the address's `cluster`. Each is `{ id, size, label }`. */
export function clusterList(clusters, chosen, total = clusters.length) {
  const largest = Math.max(...clusters.map(({ size }) => size));
  const row = ({ id, size, label }) =>
    choice(
      id,
      { cluster: id, offset: null },
      id === chosen,
      clusterName(id),
      label,
      h("span.size", count(size), meter(size / largest, clusterColour(id))),
    );
  return [
    h("ul.choices", clusters.map(row)),
    total > clusters.length &&
      note(`${count(total - clusters.length)} smaller ones are not shown.`),
  ];
}

/** A row of three cells that changes the address's parameters. */
export function choice(key, changes, isChosen, ...cells) {
  const props = { href: linkWith(changes), "aria-current": isChosen && "true" };
  return h("li", { key }, h("a.choice", props, cells));
}

export function picture(source, description, kind) {
  const title = "Open at full size";
  return h(
    "a.picture",
    { href: source, target: "_blank", title, class: kind },
    h("img", { src: source, alt: description }),
  );
}

/** Links that set one parameter of the address; `choices` are `[value, label]`. */
export function tabs(parameter, choices) {
  const chosen = place().params[parameter] ?? null;
  return h(
    "div.tabs",
    choices.map(([value, label]) =>
      h(
        "a",
        { href: linkWith({ [parameter]: value }), "aria-current": value === chosen && "true" },
        label,
      ),
    ),
  );
}

export function collectionPicker(names, chosen) {
  const onchange = ({ target }) =>
    (location.hash = link(place().name, { collection: target.value }));
  return h(
    "label.picker",
    "Collection",
    h(
      "select",
      { onchange },
      names.map((name) => h("option", { key: name, value: name, selected: name === chosen }, name)),
    ),
  );
}

/** One box and its button. `submit` gets the text and the form. */
export function oneLineForm(label, button, submit) {
  return h(
    "form.line",
    { onsubmit: action(({ value }, form) => submit(value, form)) },
    h("input", {
      name: "value",
      required: true,
      placeholder: label,
      "aria-label": label,
      autocomplete: "off",
    }),
    h("button", button),
  );
}

/** Steps through a list by the address's `offset`. */
export function pager(total, size) {
  if (total <= size) return null;
  const offset = Number(place().params.offset ?? 0);
  const step = (label, to) =>
    h("a.button", { key: label, href: to >= 0 && to < total && linkWith({ offset: to }) }, label);
  return h(
    "div.pager",
    `${count(offset + 1)} to ${count(Math.min(total, offset + size))} of ${count(total)}`,
    step("Previous", offset - size),
    step("Next", offset + size),
  );
}

/** Each list is `[label, values, how many there are in all?]`; empty ones are left out. */
export function facts(...lists) {
  return h(
    "dl.facts",
    lists.map(
      ([label, values, total]) =>
        values.length > 0 && [h("dt", label), h("dd", chips(values, total))],
    ),
  );
}
