// Stored panels, searched for by their label, or filtered by time, part, verdict, cause and review.

import { explain, get, url } from "../lib/api.js";
import { html } from "../lib/dom.js";
import { count, day, minute, moment, percent, reasonText, words } from "../lib/format.js";
import { go, link } from "../lib/route.js";
import {
  DELIVERIES,
  MARKS,
  card,
  causeBars,
  empty,
  facts,
  reportLink,
  select,
  table,
  unsorted,
} from "../widgets/blocks.js";
import { OUTCOMES, VERDICTS, outcomeBadge } from "../widgets/icons.js";

// Spreadsheets split at a semicolon wherever decimals have a comma.
const SEPARATOR = (1.5).toLocaleString().includes(",") ? ";" : ",";

const NO_MATCH = "No panel matches. A search takes the whole text, not a piece of it.";

export async function historyView({ before, ...filter }) {
  const period = { since: filter.since, until: filter.until, part: filter.part };
  const { names } = await get("parts/inspected");
  // Whatever is wrong with a filter, the form stays so that it can be put right.
  const refused = (problem) => [
    filterForm(filter, names, []),
    html("p", { class: "card problem", role: "alert" }, problem),
  ];
  const listed = ([page, statistics]) => [
    filterForm(filter, names, statistics.causes),
    html(
      "div",
      { class: "split aside-right" },
      card(
        "Panels",
        page.panels.length
          ? panelTable(page.panels)
          : empty(filter.search ? NO_MATCH : "No panel matches."),
        pager(filter, before, page),
      ),
      html(
        "div",
        { class: "stack" },
        html("div", { class: "actions" }, exportLink(filter), reportLinks(filter, page.panels)),
        totals(statistics, period),
      ),
    ),
  ];
  const load = () => Promise.all([get("panels", { ...filter, before }), get("statistics", period)]);
  const content =
    new Date(period.until) < new Date(period.since)
      ? refused("To lies before From.")
      : await load().then(listed, (error) => refused(explain(error)));
  return html("div", { class: "desk" }, content);
}

function filterForm(filter, parts, causes) {
  const field = (label, control) => html("label", {}, label, control);
  const time = (name) =>
    html("input", {
      name,
      type: "datetime-local",
      value: filter[name] && `${day(filter[name])}T${minute(filter[name])}`,
    });
  const choice = (name, options) => {
    const known = !filter[name] || options.some(([value]) => value === filter[name]);
    const chosen = known ? [] : [[filter[name], words(filter[name])]];
    return select(
      { name, onchange: () => form.requestSubmit() },
      [["", "All"], ...chosen, ...options],
      filter[name],
    );
  };
  const form = html(
    "form",
    { class: "card filters", onsubmit: submit },
    field(
      "Barcode, serial, order, part or PLC's number",
      html("input", { name: "search", type: "search", value: filter.search }),
    ),
    field("From", time("since")),
    field("To", time("until")),
    field(
      "Part",
      choice(
        "part",
        parts.map((name) => [name, name]),
      ),
    ),
    field("Verdict", choice("verdict", Object.entries(VERDICTS))),
    field(
      "Cause",
      choice(
        "cause",
        causes.map(({ cause }) => [cause, words(cause)]),
      ),
    ),
    field("Delivery", choice("delivery", Object.entries(DELIVERIES))),
    field("Review", choice("mark", Object.entries(MARKS))),
    html("button", { class: "primary" }, "Show"),
    html("a", { class: "button", href: link("history") }, "Clear"),
  );

  function submit(event) {
    event.preventDefault();
    const values = Object.fromEntries(new FormData(form));
    const absolute = (local) => local && new Date(local).toISOString();
    go("history", {
      ...values,
      search: values.search.trim(),
      since: absolute(values.since),
      until: absolute(values.until),
    });
  }
  return form;
}

const panelTable = (panels) =>
  table(
    {
      "#Panel": ({ id }) => html("a", { href: link("panel", { id }) }, id),
      Time: ({ at }) => html("time", {}, moment(at)),
      Verdict: (panel) => [outcomeBadge(panel), unsorted(panel) && ` (${unsorted(panel)})`],
      Part: ({ part }) => html("span", { class: "unbroken" }, part),
      ...(panels.some(({ serial }) => serial) && { Serial: ({ serial }) => serial }),
      Reasons: (panel) => panel.message && reasonList(panel),
      Review: ({ mark }) => MARKS[mark],
    },
    panels,
    { onPick: ({ id }) => go("panel", { id }), stacks: true },
  );

function reasonList({ causes, message, further_messages }) {
  // A summary from the first release holds only its first reason.
  const further = further_messages.length ? further_messages : causes.slice(1).map(words);
  const line = (text) => html("li", {}, reasonText({ code: causes[0], message: text }));
  return html("ul", {}, [message, ...further].map(line));
}

function reportLinks({ search, since, until, part }, panels) {
  const order = panels.find(
    (panel) => search && panel.order?.toLowerCase() === search.toLowerCase(),
  )?.order;
  if (order) return reportLink("Order report", "order", { order, part });
  if (since) return reportLink("Report on this period", "period", { since, until, part });
  return reportLink("Shift report", "shift", { part });
}

const exportLink = (filter) =>
  html(
    "a",
    {
      class: "button",
      href: url("panels.csv", { ...filter, separator: SEPARATOR }),
      download: true,
    },
    "Export CSV",
  );

const pager = (filter, before, { next_before }) =>
  html(
    "div",
    { class: "actions" },
    before && html("a", { class: "button", href: link("history", filter) }, "Newest"),
    next_before &&
      html(
        "a",
        { class: "button", href: link("history", { ...filter, before: next_before }) },
        "Older",
      ),
  );

const totals = ({ total, passed, missed, failed, not_inspected, bypassed, causes }, period) =>
  card(
    period.part ? "This part in this period" : "All parts in this period",
    facts({
      Yield: total && `${percent(passed / total)} %`,
      Panels: count(total),
      [VERDICTS.pass]: count(passed),
      [VERDICTS.fail]: count(failed),
      [VERDICTS.not_inspected]: count(not_inspected),
      [OUTCOMES.missed]: missed > 0 && count(missed),
      "Gate bypassed": bypassed > 0 && count(bypassed),
    }),
    causeBars(causes, period),
  );
