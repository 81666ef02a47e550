// The plain building blocks that the views share.

import { query } from "../lib/api.js";
import { html } from "../lib/dom.js";
import { count, words } from "../lib/format.js";
import { link } from "../lib/route.js";
import { outcomeBadge } from "./icons.js";

export const MARKS = { right: "Right verdict", false_reject: "False reject", escape: "Escape" };
export const DELIVERIES = {
  taken: "Taken by the PLC",
  missed: "Missed by the PLC",
  pending: "On its way",
  observed: "Observed only",
  unknown: "Not recorded",
};

/** Why the gate did not act on a verdict, if it did not. */
export const unsorted = ({ observing, bypassed }) =>
  (observing && "observed only") || (bypassed && "gate bypassed");

export const card = (title, ...children) =>
  html("section", { class: "card" }, html("h2", {}, title), children);

export const headline = (summary, when) =>
  html(
    "div",
    { class: "headline" },
    outcomeBadge(summary),
    html("span", { class: "part" }, summary.part ?? summary.code),
    html(
      "span",
      { class: "when" },
      html("b", {}, [`Panel ${summary.id}`, unsorted(summary)].filter(Boolean).join(", ")),
      when,
    ),
  );

/** A printable report, in a tab of its own. */
export const reportLink = (label, path, values = {}) =>
  html("a", { class: "button", href: `reports/${path}${query(values)}`, target: "_blank" }, label);

export const empty = (text) => html("p", { class: "empty" }, text);

/**
 * `columns` maps each heading to the cell's content; a heading that starts with # holds numbers.
 * On a phone, each row of a table that `stacks` becomes a block of named values.
 */
export function table(columns, rows, { onPick, isPicked, stacks } = {}) {
  const heading = (name) => name.replace("#", "");
  const cells = (tag, content) =>
    Object.keys(columns).map((name) =>
      html(
        tag,
        { class: name.startsWith("#") && "number", "data-name": heading(name) },
        content(name),
      ),
    );
  const line = (row) =>
    html(
      "tr",
      onPick && {
        class: isPicked?.(row) ? "pickable picked" : "pickable",
        tabindex: 0,
        onclick: () => onPick(row),
        onkeydown: (event) => event.key === "Enter" && onPick(row),
      },
      cells("td", (name) => columns[name](row)),
    );
  return html(
    "div",
    { class: stacks ? "table stacks" : "table" },
    html(
      "table",
      {},
      html("thead", {}, html("tr", {}, cells("th", heading))),
      html("tbody", {}, rows.map(line)),
    ),
  );
}

/** Names and values; those without a value are left out. */
export const facts = (values) =>
  html(
    "dl",
    { class: "facts" },
    Object.entries(values)
      .filter(([, value]) => value || value === 0)
      .map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]),
  );

export const select = (attributes, options, chosen) =>
  html(
    "select",
    attributes,
    options.map(([value, text]) =>
      html("option", { value, selected: value === (chosen ?? "") }, text),
    ),
  );

/** The commonest causes, each a link to its panels within `filter`. */
export const causeBars = (causes, filter) =>
  html(
    "div",
    { class: "causes" },
    causes.map(({ cause, panels }) =>
      html(
        "a",
        { href: link("history", { ...filter, cause }), "--share": panels / causes[0].panels },
        html("span", {}, words(cause)),
        html("b", {}, count(panels)),
      ),
    ),
  );
