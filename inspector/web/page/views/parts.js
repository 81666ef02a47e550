// The part library: drawings, import errors, and the choice of the part on the line.

import { get, send, url } from "../lib/api.js";
import { html, put } from "../lib/dom.js";
import { count, nominal, words } from "../lib/format.js";
import { go, link, refresh } from "../lib/route.js";
import { attempt } from "../lib/session.js";
import { card, empty, facts, table } from "../widgets/blocks.js";
import { flagged } from "../widgets/icons.js";

const MOST_LISTED = 100;

const sizeOf = ({ length_mm, width_mm, thickness_mm }) =>
  [length_mm, width_mm, thickness_mm].filter(Boolean).map(nominal).join(" × ");

const choose = async (part) =>
  (await attempt(() => send("PUT", "selected-part", { part }))) && refresh();

export async function partsView({ name, search = "" }) {
  const [{ parts, errors }, { selected_part }] = await Promise.all([get("parts"), get("status")]);
  const shown = parts.find((part) => part.name === (name ?? selected_part)) ?? parts[0];
  const template = shown && (await get("parts/template", { name: shown.name }));
  return html(
    "div",
    { class: "desk split aside-left" },
    html(
      "div",
      { class: "stack" },
      selected_part &&
        card(
          "Selected part",
          html(
            "div",
            { class: "actions" },
            html("strong", {}, selected_part),
            html("button", { onclick: () => choose(null) }, "End the selection"),
          ),
        ),
      Object.keys(errors).length > 0 && errorCard(Object.entries(errors)),
      card(["Library", html("span", {}, count(parts.length))], finder(parts, shown, search)),
    ),
    template && partCards(template, selected_part),
  );
}

const errorCard = (errors) =>
  card(
    ["Import errors", html("span", {}, count(errors.length))],
    html(
      "div",
      { class: "problems" },
      errors.map(([name, message]) =>
        html("div", {}, flagged(true, "warning", name), html("p", {}, message)),
      ),
    ),
  );

function finder(parts, shown, search) {
  const list = html("div");
  const input = html("input", {
    type: "search",
    placeholder: "Find a part",
    "aria-label": "Find a part",
    value: search,
    oninput: fill,
  });
  function fill() {
    const wanted = input.value.trim().toLowerCase();
    const found = parts.filter((part) => part.name.toLowerCase().includes(wanted));
    const columns = {
      Name: (part) => part.name,
      "Size, mm": sizeOf,
      "#Holes": (part) => part.holes,
    };
    const onPick = (part) => go("parts", { name: part.name, search: input.value });
    put(
      list,
      found.length
        ? table(columns, found.slice(0, MOST_LISTED), {
            onPick,
            isPicked: (part) => part === shown,
          })
        : empty("No part matches."),
      found.length > MOST_LISTED &&
        empty(`${count(found.length - MOST_LISTED)} more; type a part of the name.`),
    );
  }
  fill();
  return [input, list];
}

function partCards(template, selected) {
  const { name, material, grade, tolerances, holes, version } = template;
  return html(
    "div",
    { class: "stack" },
    card(
      name,
      html("img", {
        class: "drawing",
        src: url("parts/drawing", { name }),
        alt: `Drawing of ${name}`,
      }),
      html(
        "div",
        { class: "actions" },
        html(
          "button",
          { class: "primary", disabled: name === selected, onclick: () => choose(name) },
          "Select this part",
        ),
        html("a", { class: "button", href: link("history", { part: name }) }, "History"),
        html("a", { class: "button", href: link("drift", { part: name }) }, "Drift"),
      ),
      facts({
        Size: `${sizeOf(template)} mm`,
        Material: material && words(material),
        Grade: grade,
        Tolerances: `${Object.entries(tolerances)
          .map(([key, mm]) => `${key.replace("_mm", "")} ${mm}`)
          .join(", ")} mm`,
        Version: version,
      }),
    ),
    holes.length > 0 &&
      card(
        "Holes, in mm",
        table(
          {
            "#Hole": (hole) => hole.number,
            "#x": (hole) => nominal(hole.x_mm),
            "#y": (hole) => nominal(hole.y_mm),
            "#Ø": (hole) => nominal(hole.diameter_mm),
            "#Depth": (hole) => (hole.through ? "through" : nominal(hole.depth_mm)),
            Face: (hole) => words(hole.face),
          },
          holes.map((hole, index) => ({ ...hole, number: index + 1 })),
        ),
      ),
  );
}
