import { action } from "../lib/actions.js";
import { get, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { pager, searchBox } from "../lib/lists.js";
import { badge, button, card, field, note, notice, selection, table, text } from "../lib/parts.js";
import { link, linkWith } from "../lib/session.js";

const CUSTOMERS_A_PAGE = 50;
const MODES = [
  ["block", "Block spam"],
  ["shadow", "Shadow: deliver and mark"],
];

export default {
  title: "Customers",
  about: "Each customer's traffic over the last day, and its own terms.",
  lane: "sms",
  load: ({ search, offset }) => get("sms/customers", { search, offset, limit: CUSTOMERS_A_PAGE }),
  tools: ({ shadow }) =>
    button(shadow ? "Start blocking" : "Shadow everything", () => switchShadow(!shadow), null),
  view: (page, { customer }) => [
    page.shadow && notice("warn", "The whole deployment is in shadow mode: nothing is blocked."),
    traffic(page),
    terms(
      customer,
      page.customers.find((it) => it.customer === customer),
    ),
  ],
};

async function switchShadow(shadow) {
  const question = shadow ? "Deliver all spam, for every customer?" : "Block spam from now on?";
  if (!confirm(question)) return null;
  await post("sms/shadow", { shadow });
  return shadow ? "Everything is delivered, and marked." : "Spam is blocked.";
}

function traffic({ total, found, shadow, customers }) {
  const name = ({ customer }) =>
    customer === null
      ? h("span.muted", "No customer")
      : h("a", { href: linkWith({ customer }) }, text(customer));
  const searched = (amount, query) =>
    amount ? h("a", { href: link("messages", { ...query, since: "24h" }) }, count(amount)) : "0";
  return card(
    "Traffic",
    { about: counted(total, "customer"), tools: searchBox("Search") },
    customers.length
      ? table(
          [
            ["Customer", name],
            [
              "Mode",
              (row) => (shadow || row.shadow ? badge("shadow", "warn") : badge("blocking", "good")),
            ],
            ["Messages", ({ messages }) => count(messages), "number"],
            [
              "Blocked",
              ({ customer, blocked }) => searched(blocked, { customer, verdict: "spam" }),
              "number",
            ],
            [
              "Would block",
              (row) => searched(row.would_block, { customer: row.customer, shadow: "spam" }),
              "number",
            ],
            [
              "Threshold",
              ({ threshold }) => threshold ?? h("span.muted", "usual"),
              "number optional",
            ],
            ["Entries", ({ entries }) => count(entries), "number optional"],
          ],
          customers,
          ({ customer }) => `name ${customer ?? ""}`,
        )
      : note(
          total
            ? "None matches the search."
            : "A message names its customer in the field customer.",
        ),
    pager(found, CUSTOMERS_A_PAGE),
  );
}

function terms(chosen, stored) {
  const onsubmit = action(async ({ customer, threshold, mode }) => {
    await post("sms/customers", {
      customer,
      threshold: threshold ? Number(threshold) : null,
      shadow: mode === "shadow",
    });
    return `The terms of ${customer} are in force.`;
  });
  const limits = { type: "number", min: 0, max: 1, step: "any" };
  return card(
    "Terms",
    { about: "A message is spam from its threshold on.", shows: chosen },
    h(
      "form.body.boxes",
      { key: `terms ${chosen}`, onsubmit },
      field("Customer", "customer", { value: chosen, required: true }),
      field("Threshold", "threshold", {
        ...limits,
        value: stored?.threshold,
        placeholder: "The usual",
      }),
      selection("Mode", "mode", MODES, stored?.shadow ? "shadow" : "block"),
      h("div.tools", h("button.primary", "Save")),
    ),
  );
}
