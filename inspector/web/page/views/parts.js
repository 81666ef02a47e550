// The part library: drawings, what could not be imported, and the choice of the part on the line.

import { get, send, url } from "../lib/api.js";
import { follower, html } from "../lib/dom.js";
import { pollNow, reloadOn } from "../lib/feed.js";
import { count, nominal, sentence, words } from "../lib/format.js";
import { go, link } from "../lib/route.js";
import { writeButton } from "../lib/session.js";
import { card, empty, facts, table } from "../widgets/blocks.js";
import { flagged } from "../widgets/icons.js";

const MOST_LISTED = 100;

const sizeOf = ({ length_mm, width_mm, thickness_mm }) =>
  [length_mm, width_mm, thickness_mm].filter(Boolean).map(nominal).join(" × ");

const choose = (part) => send("PUT", "selected-part", { body: { part } }).then(pollNow);

const stateOf = ({ started_at, library_revision, selected_part }) =>
  `${started_at} ${library_revision} ${selected_part}`;

export async function partsView({ name, search = "" }, signal) {
  const [notes, list, details] = [1, 2, 3].map(() => html("div", { class: "stack" }));
  const size = html("span");
  const input = html("input", {
    type: "search",
    placeholder: "Find a part",
    "aria-label": "Find a part",
    value: search,
    oninput: fill,
  });
  const onPick = (part) => go("parts", { name: part.name, search: input.value });
  const showNotes = follower(notes, noteCards);
  const showSize = follower(size, count);
  const showList = follower(list, (found) => partTable(found, onPick));
  const showDetails = follower(details, (shown) => shown && partCards(shown));
  let [parts, part, loaded] = [[], null, null];

  function fill() {
    const wanted = input.value.trim().toLowerCase();
    const found = parts.filter((each) => each.name.toLowerCase().includes(wanted));
    showList({ listed: found.slice(0, MOST_LISTED), total: found.length, picked: part?.name });
  }

  async function load() {
    const status = await get("status");
    if (stateOf(status) === loaded) return; // a large library is slow to list
    const [library, selected] = [await get("parts"), status.selected_part];
    parts = library.parts;
    part = parts.find((each) => each.name === (name ?? selected)) ?? (name ? null : parts[0]);
    const template = part && (await get("parts/template", { name: part.name }));
    showNotes({
      selected,
      unusable: unusableIn(library),
      others: Object.entries(library.other_files),
    });
    showSize(parts.length);
    showDetails(part && { ...part, template, selected });
    fill();
    loaded = stateOf(status);
  }

  await load();
  reloadOn(({ status }) => stateOf(status), load, signal);
  return html(
    "div",
    { class: "desk split aside-left" },
    html("div", { class: "stack" }, notes, card(["Library", size], input, list)),
    details,
  );
}

const unusableIn = ({ errors, parts }) => [
  ...Object.entries(errors),
  ...parts.filter(({ problem }) => problem).map(({ name, problem }) => [name, problem]),
];

const noteCards = ({ selected, unusable, others }) => [
  selected &&
    card(
      "Selected part",
      html(
        "div",
        { class: "actions" },
        html("strong", {}, selected),
        writeButton("End the selection", () => choose(null)),
      ),
    ),
  problemCard("Cannot be inspected", "fail", unusable),
  problemCard("Files that are not read", "warning", others),
];

const andMore = (total, hint = "") =>
  total > MOST_LISTED && empty(`${count(total - MOST_LISTED)} more${hint}.`);

const problemCard = (title, tone, problems) =>
  problems.length > 0 &&
  card(
    [title, html("span", {}, count(problems.length))],
    html(
      "div",
      { class: "problems" },
      problems
        .slice(0, MOST_LISTED)
        .map(([name, message]) =>
          html("div", {}, flagged(true, tone, name), html("p", {}, message)),
        ),
      andMore(problems.length),
    ),
  );

function readiness({ problem, warnings }) {
  if (problem) return flagged(true, "fail", "Unusable");
  return warnings.length > 0 ? flagged(true, "warning", "Check") : "Ready";
}

function partTable({ listed, total, picked }, onPick) {
  if (!total) return empty("No part matches.");
  const columns = {
    Name: (part) => part.name,
    "Size, mm": (part) => html("span", { class: "unbroken" }, sizeOf(part)),
    State: (part) => html("span", { class: "unbroken" }, readiness(part)),
  };
  return [
    table(columns, listed, { onPick, isPicked: (part) => part.name === picked, stacks: true }),
    andMore(total, "; type a part of the name"),
  ];
}

function partCards({ template, problem, warnings, selected }) {
  const { name, material, grade, tolerances, holes, version } = template;
  return [
    card(
      name,
      problem && flagged(true, "fail", `Its panels are not inspected: ${problem}`),
      warnings.map((warning) => flagged(true, "warning", sentence(warning))),
      html("img", {
        class: "drawing",
        src: url("parts/drawing", { name, version }),
        alt: `Drawing of ${name}`,
      }),
      html(
        "div",
        { class: "actions" },
        writeButton("Select this part", () => choose(name), {
          class: "primary",
          disabled: name === selected || Boolean(problem),
        }),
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
  ];
}
