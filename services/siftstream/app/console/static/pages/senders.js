import { get, post, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { ago, card, note, text } from "../lib/parts.js";
import { action, redraw } from "../lib/session.js";

const SHOWN = 100;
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
  load: () => get("sms/senders"),
  tools: (senders) => (senders.length > 0 || search) && searchBox(),
  view: (senders, { sender }) => [
    addition(sender),
    h(
      "div.columns",
      Object.keys(LISTS).map((list) => entries(list, senders)),
    ),
  ],
};

function searchBox() {
  const oninput = ({ target }) => {
    search = target.value;
    redraw();
  };
  return h("input", {
    type: "search",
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

function entries(list, senders) {
  const listed = senders.filter((entry) => entry.list === list);
  const found = listed.filter(({ sender }) =>
    sender.toLowerCase().includes(search.trim().toLowerCase()),
  );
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
    { about: `${counted(listed.length, "sender")}, ${LISTS[list].effect}` },
    h(
      "ul.rows",
      found
        .sort((one, other) => other.time - one.time)
        .slice(0, SHOWN)
        .map(row),
    ),
    found.length > SHOWN && note(`Search to see the ${count(found.length - SHOWN)} older ones.`),
    !found.length && note(listed.length ? "None matches the search." : "Nobody yet."),
  );
}
