// The pieces that pages are built from.

import { action } from "./actions.js";
import { h } from "./dom.js";
import { count, duration } from "./format.js";
import { linkWith, place, session } from "./session.js";

/** Users' text, kept from turning the writing direction of what is around it. */
export const text = (content) => h("bdi", content);

export const badge = (label, tone) => h("span.badge", { class: tone }, label);

/** `work` is as for `action`. */
export const button = (label, work, kind = "small") =>
  h("button", { type: "button", class: kind, onclick: action(work) }, label);

export function chips(values, total = values.length) {
  return h(
    "span.chips",
    values.map((value) => h("bdi.chip", value)),
    total > values.length && h("span.muted", `and ${count(total - values.length)} more`),
  );
}

export const note = (...content) => h("p.note", content);

export const notice = (tone, ...content) => h("p.notice", { class: tone }, content);

/** A card with `shows` is scrolled into view whenever that changes. */
export function card(title, { about, tools, shows } = {}, ...content) {
  return h(
    "section.card",
    { key: title, "data-shows": shows, tabindex: -1 },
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
export function clusterList(clusters, chosen, alsoChanges = {}) {
  const largest = Math.max(...clusters.map(({ size }) => size));
  const row = ({ id, size, label }) =>
    choice(
      id,
      { cluster: id, offset: null, ...alsoChanges },
      id === chosen,
      clusterName(id),
      label,
      h("span.size", count(size), meter(size / largest, clusterColour(id))),
    );
  return clusters.length ? h("ul.choices", clusters.map(row)) : note("None matches the search.");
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
export function tabs(parameter, choices, offset = "offset") {
  const chosen = place().params[parameter] ?? null;
  return h(
    "div.tabs",
    choices.map(([value, label]) =>
      h(
        "a",
        {
          href: linkWith({ [parameter]: value, [offset]: null }),
          "aria-current": value === chosen && "true",
        },
        label,
      ),
    ),
  );
}

/** A box under its label. */
export function field(label, name, props = {}) {
  return h("label.field", label, h("input", { name, autocomplete: "off", ...props }));
}

/** A choice under its label; `options` are `[value, label]`. */
export function selection(label, name, options, chosen) {
  const option = ([value, words]) =>
    h("option", { key: value, value, selected: value === chosen }, words);
  return h("label.field", label, h("select", { name }, options.map(option)));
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

/** A record's other fields, as chips. */
export function metadata(fields) {
  const chip = ([name, value]) =>
    h(
      "span.chip",
      h("bdi.muted", name),
      " ",
      text(typeof value === "string" ? value : JSON.stringify(value)),
    );
  return h("span.chips", Object.entries(fields ?? {}).map(chip));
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
