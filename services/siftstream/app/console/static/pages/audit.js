import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { cursorPager, searchBox } from "../lib/lists.js";
import { ago, card, metadata, note, text } from "../lib/parts.js";

const EVENTS_A_PAGE = 25;

export default {
  title: "Audit",
  about: "Who changed what, released a message or searched for one.",
  load: ({ search, cursor }) => get("audit", { search, cursor, limit: EVENTS_A_PAGE }),
  view: ({ events, next }, { search }) =>
    card(
      "Events",
      { about: "Newest first", tools: searchBox("Search", "search", "cursor") },
      events.length
        ? h("ul.rows", events.map(event))
        : note(search ? "None matches the search." : "None yet."),
      cursorPager("cursor", next),
    ),
};

function event({ time, operator, method, path, query, request, answer }) {
  const body = (label, content) =>
    content !== null &&
    h("details", h("summary", label), h("pre", JSON.stringify(content, null, 2)));
  return h(
    "li.letter",
    { key: `${time} ${path}` },
    h(
      "p",
      h("bdi.strong", operator),
      " ",
      h("code", method, " ", text(path)),
      " ",
      metadata(query),
    ),
    h("p.meta", ago(time), new Date(time * 1000).toLocaleString()),
    body("Request", request),
    body("Answer", answer),
  );
}
