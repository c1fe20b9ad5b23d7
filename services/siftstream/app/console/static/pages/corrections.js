import { get, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { pager, searchBox } from "../lib/lists.js";
import { withdraw } from "../lib/messages.js";
import { ago, badge, button, card, command, empty, note, text } from "../lib/parts.js";
import { previewInWords } from "../lib/preview.js";
import { link } from "../lib/session.js";

const CORRECTIONS_A_PAGE = 50;

export default {
  title: "Corrections",
  about:
    "What the filter has been taught since it was trained, and the models that it can go back to.",
  lane: "sms",
  load: ({ search, offset }) =>
    Promise.all([
      get("sms/corrections", { search, offset, limit: CORRECTIONS_A_PAGE }),
      get("sms/models"),
    ]),
  view: ([taught, models]) => h("div.columns.narrow-last", corrections(taught), modelList(models)),
};

function corrections({ total, found, corrections }) {
  const row = (correction) =>
    h(
      "li.verdict",
      { key: correction.id },
      h("div.call", badge(correction.label, correction.label)),
      h("div", h("p.message", { dir: "auto" }, correction.text), h("p.meta", ago(correction.time))),
      h(
        "div.controls",
        button("Withdraw", () => withdraw(correction)),
      ),
    );
  const advice = [
    "Answer the ",
    h("a", { href: link("review") }, "review"),
    "'s questions, or send a labelled file.",
  ];
  if (!total)
    return card(
      "Taught",
      {},
      empty("No corrections yet", advice, command("send sms.feedback labelled.csv")),
    );
  return card(
    "Taught",
    { about: counted(total, "correction"), tools: searchBox("Search") },
    found ? h("ul.rows", corrections.map(row)) : note("None matches the search."),
    pager(found, CORRECTIONS_A_PAGE),
  );
}

function modelList(models) {
  const row = ({ model, name, source, time, active }) => {
    const restore = async () => {
      const effect = previewInWords(await post("sms/models/preview", { model }));
      if (!confirm(`${effect} Switch every worker to the model ${name ?? model}?`)) return null;
      await post("sms/models/restore", { model });
      return `Every worker is switching to ${name ?? model}.`;
    };
    return h(
      "li.entry",
      { key: `${source} ${model}`, tabindex: -1 },
      h(
        "div",
        h("code.strong", text(name ?? model)),
        h(
          "p.meta",
          source === "default"
            ? "The one that the worker was started with"
            : h("span", "Published ", ago(time)),
        ),
      ),
      active ? badge("in use", "good") : button("Restore", restore),
    );
  };
  return card(
    "Models",
    { about: ["Add one with ", h("code", "siftstream sms publish")] },
    h("ul.rows", models.map(row)),
  );
}
