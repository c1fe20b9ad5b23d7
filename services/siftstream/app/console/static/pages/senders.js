import { get, post, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { ago, card, note, text } from "../lib/parts.js";
import { action, reloadPage } from "../lib/session.js";

const LISTS = {
  block: { title: "Blocked", effect: "always spam" },
  allow: { title: "Allowed", effect: "always ham" },
};

let search = "";

export default {
  title: "Sender lists",
  about:
    "A listed sender's verdict is fixed, whatever the message says. Every worker follows the same lists.",
  lane: "sms",
  load: () =>
    Promise.all(
      Object.keys(LISTS).map(async (list) => ({
        list,
        ...(await get("sms/senders", { list, search })),
      })),
    ),
  tools: (lists) => (lists.some(({ total }) => total > 0) || search) && searchBox(),
  view: (lists, { sender }) => [addition(sender), h("div.columns", lists.map(entries))],
};

function searchBox() {
  const oninput = ({ target }) => {
    search = target.value;
    reloadPage();
  };
  return h("input", {
    type: "search",
    maxlength: 100,
    value: search,
    oninput,
    placeholder: "Search",
    "aria-label": "Search",
  });
}

function addition(suggested) {
  const onsubmit = action(async ({ sender, list }, form) => {
    await post("sms/senders", { sender, list });
    form.elements.sender.value = "";
    return `Messages from ${sender} are now ${LISTS[list].effect}.`;
  });
  return card(
    "Add a sender",
    { about: "A sender can be forged, so allow only those that your gateway verifies." },
    h(
      "form.body.line",
      { onsubmit },
      h("input", {
        name: "sender",
        value: suggested,
        required: true,
        autocomplete: "off",
        placeholder: "A number or name",
        "aria-label": "Sender",
      }),
      h("button.primary", { name: "list", value: "block" }, "Block"),
      h("button", { name: "list", value: "allow" }, "Allow"),
    ),
  );
}

function entries({ list, total, found, senders }) {
  const unseen = found - senders.length;
  const row = ({ sender, time }) => {
    const onclick = action(async () => {
      await remove("sms/senders", { sender });
      return `${sender} is no longer listed.`;
    });
    return h(
      "li.entry",
      { key: sender },
      h("bdi.strong", sender),
      h("span.meta", ago(time)),
      h("button.small", { onclick, "aria-label": `Remove ${sender}` }, "Remove"),
    );
  };
  return card(
    LISTS[list].title,
    { about: `${counted(total, "sender")}, ${LISTS[list].effect}` },
    h("ul.rows", senders.map(row)),
    unseen > 0 && note(`Search to see the ${count(unseen)} older ones.`),
    !found && note(total ? "None matches the search." : "Nobody yet."),
  );
}
