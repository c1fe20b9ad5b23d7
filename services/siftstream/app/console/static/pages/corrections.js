import { get, post, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { ago, badge, card, command, empty, note, text } from "../lib/parts.js";
import { action, link } from "../lib/session.js";

const SHOWN = 50;

export default {
  title: "Corrections",
  about:
    "What the filter has been taught since it was trained, and the models that it can go back to.",
  lane: "sms",
  load: () => Promise.all([get("sms/corrections", { limit: SHOWN }), get("sms/models")]),
  view: ([taught, models]) => h("div.columns.narrow-last", corrections(taught), modelList(models)),
};

function corrections({ total, corrections }) {
  const row = ({ id, label, text: message, time }) => {
    const onclick = action(async () => {
      await remove(`sms/corrections/${encodeURIComponent(id)}`);
      return "The correction is withdrawn.";
    });
    return h(
      "li.verdict",
      { key: id },
      h("div.call", badge(label, label)),
      h("div", h("p.message", { dir: "auto" }, message), h("p.meta", ago(time))),
      h("button.small", { onclick }, "Withdraw"),
    );
  };
  const advice = [
    "Correct a ",
    h("a", { href: link("verdicts") }, "verdict"),
    " with one click, or send a labelled file.",
  ];
  return card(
    "Taught",
    { about: counted(total, "correction") },
    total
      ? h("ul.rows", corrections.map(row))
      : empty("No corrections yet", advice, command("send sms.feedback labelled.csv")),
    total > corrections.length &&
      note(`${count(total - corrections.length)} older ones are not shown.`),
  );
}

function modelList(models) {
  const row = ({ model, source, time, active }) => {
    const onclick = action(async () => {
      if (!confirm(`Switch every worker to the model ${model}?`)) return null;
      await post("sms/models/restore", { model });
      return `Every worker is switching to ${model}.`;
    });
    return h(
      "li.entry",
      { key: `${source} ${model}` },
      h(
        "div",
        h("code.strong", text(model)),
        h(
          "p.meta",
          source === "default"
            ? "The one that the worker was started with"
            : h("span", "Published ", ago(time)),
        ),
      ),
      active ? badge("in use", "good") : h("button.small", { onclick }, "Restore"),
    );
  };
  return card(
    "Models",
    { about: ["Add one with ", h("code", "siftstream sms publish")] },
    h("ul.rows", models.map(row)),
  );
}
