// One panel: its scan to zoom into, a crop of each finding, every measurement, and its review.

import { get } from "../lib/api.js";
import { html } from "../lib/dom.js";
import {
  fixed,
  legible,
  moment,
  nominal,
  reasonText,
  sentence,
  signed,
  words,
} from "../lib/format.js";
import { areaName, closeUp, deviationsOf, isMirrored, layOut } from "../lib/layout.js";
import { link } from "../lib/route.js";
import { DELIVERIES, card, empty, facts, headline, reportLink, table } from "../widgets/blocks.js";
import { MISSED, flagged, outcomeOf } from "../widgets/icons.js";
import { reviewCard } from "../widgets/review.js";
import { imageUrl, loupe, scanFigure } from "../widgets/scan.js";
import { zoomControls } from "../widgets/zoom.js";

const MOST_CROPS = 24;

export async function panelView({ id }) {
  const panel = await get(`panels/${Number(id)}`);
  const { summary, result } = panel;
  const layout = layOut(panel);
  const figure = layout && scanFigure(panel, layout, { numbered: true });
  const deviations = deviationsOf(panel);
  const sound = isMirrored(summary) ? "Not judged" : "OK";

  function lookAt(source) {
    const mark = layout?.marks.find((each) => each.source === source);
    if (!mark) return;
    figure.show(closeUp(mark));
    figure.element.scrollIntoView({ block: "nearest", behavior: "smooth" });
  }

  return html(
    "div",
    { class: "desk" },
    headline(summary, moment(summary.at)),
    html(
      "div",
      { class: "split aside-right record" },
      html(
        "div",
        { class: "stack" },
        figure ? viewer(panel, layout, figure) : html("div", { class: "card" }, empty("No scan")),
        layout?.findings.length > 0 && card("Findings", crops(panel, layout, lookAt)),
        deviations.length > 0 &&
          card("Shape, in mm from the edges", deviationTable(deviations, lookAt)),
        result.areas.length > 0 &&
          card("Grooves, pockets and cut-outs, in mm", areaTable(result, sound, lookAt)),
        result.holes.length > 0 &&
          card("Holes, in mm from the edges", holeTable(result.holes, sound, lookAt)),
        result.defects.length > 0 &&
          card("Surface, in mm from the edges", defectTable(result.defects, lookAt)),
      ),
      html(
        "div",
        { class: "stack" },
        outcomeOf(summary) === "missed" && card("Why", html("p", {}, MISSED)),
        result.reasons.length > 0 &&
          card(
            "Why",
            html(
              "ul",
              { class: "why" },
              result.reasons.map((reason) => html("li", {}, reasonText(reason))),
            ),
          ),
        reviewCard(panel),
        details(panel),
      ),
    ),
  );
}

function hintFor(images) {
  if (!images.length) return "Its images are not stored.";
  const rims = "A dashed rim is the drawing; a solid one is measured.";
  return images.includes("thumbnail.jpg") ? `Only a small preview is still kept. ${rims}` : rims;
}

function viewer(panel, layout, figure) {
  layout.crops.forEach((crop) => figure.addImage(crop.source));
  const scan = panel.images.find((image) => image.kind === "scan");
  function loadScan({ target }) {
    figure.addImage(scan);
    target.disabled = true;
  }
  const hint = hintFor(panel.images.map((image) => image.name));
  return html(
    "section",
    { class: "card viewer" },
    html("div", { class: "stage" }, figure.element),
    html(
      "div",
      { class: "actions" },
      zoomControls(figure, layout.whole),
      scan && [
        html("button", { onclick: loadScan }, "Full resolution"),
        html(
          "a",
          {
            class: "button",
            href: imageUrl(panel, scan.name),
            download: `${panel.summary.id}-${scan.name}`,
          },
          "Save scan",
        ),
      ],
      html("span", { class: "quiet" }, hint),
    ),
  );
}

const crops = (panel, layout, lookAt) =>
  html(
    "div",
    { class: "crops" },
    layout.findings
      .slice(0, MOST_CROPS)
      .map((finding) =>
        html("button", { onclick: () => lookAt(finding.source) }, loupe(panel, layout, finding)),
      ),
  );

const isFault = ({ status }) => !["ok", "not_checked"].includes(status);
const faultsFirst = (rows, isBad) => [...rows.filter(isBad), ...rows.filter((row) => !isBad(row))];

function against(value, limit, format) {
  if (value == null) return fixed(null);
  return [
    flagged(Math.abs(value) > (limit ?? Infinity), "fail", format(value)),
    limit && html("small", {}, ` / ${nominal(limit)}`),
  ];
}

/** `sound` is the word for a feature in which no fault was found. */
const statusOf = ({ status }, sound) =>
  flagged(isFault({ status }), "fail", status === "ok" ? sound : words(status));

function holeTable(holes, sound, onPick) {
  const oversize = ({ expected, measured }) =>
    expected && measured && measured.diameter_mm - expected.diameter_mm;
  const drawn = ({ expected }) =>
    expected &&
    `Ø${nominal(expected.diameter_mm)} at ${nominal(expected.x_mm)}, ${nominal(expected.y_mm)}`;
  return table(
    {
      "#Hole": ({ number }) => number,
      Status: (hole) => statusOf(hole, sound),
      Drawing: (hole) => html("span", { class: "unbroken" }, drawn(hole)),
      "#x": ({ measured }) => fixed(measured?.x_mm),
      "#y": ({ measured }) => fixed(measured?.y_mm),
      "#Ø": ({ measured }) => fixed(measured?.diameter_mm),
      "#Off pattern x": ({ residual_mm }) => signed(residual_mm?.[0]),
      "#Off pattern y": ({ residual_mm }) => signed(residual_mm?.[1]),
      "#Distance / limit": (hole) =>
        against(hole.residual_mm && Math.hypot(...hole.residual_mm), hole.position_limit_mm, fixed),
      "#Ø error / limit": (hole) => against(oversize(hole), hole.diameter_limit_mm, signed),
    },
    faultsFirst(holes, isFault),
    { onPick, stacks: true },
  );
}

const deviationTable = (deviations, onPick) =>
  table(
    {
      Finding: ({ cause }) => flagged(true, "fail", words(cause)),
      "#x": ({ x_mm }) => fixed(x_mm, 1),
      "#y": ({ y_mm }) => fixed(y_mm, 1),
      "#Size": ({ size_mm }) => size_mm.map((mm) => fixed(mm, 1)).join(" × "),
    },
    deviations,
    { onPick, stacks: true },
  );

const areaTable = ({ areas, panel }, sound, onPick) =>
  table(
    {
      Area: areaName,
      Status: (area) => statusOf(area, sound),
      "#Off x": ({ offset_mm }) => signed(offset_mm?.[0]),
      "#Off y": ({ offset_mm }) => signed(offset_mm?.[1]),
      "#Distance / limit": ({ offset_mm }) =>
        against(offset_mm && Math.hypot(...offset_mm), panel?.contour_limit_mm, fixed),
      "#Width error": ({ oversize_mm }) => signed(oversize_mm),
    },
    faultsFirst(areas, isFault),
    { onPick, stacks: true },
  );

const defectTable = (defects, onPick) =>
  table(
    {
      Kind: ({ kind }) => words(kind),
      Grading: ({ allowed }) => flagged(!allowed, "fail", allowed ? "Allowed" : "Not allowed"),
      "#x": ({ x_mm }) => fixed(x_mm, 1),
      "#y": ({ y_mm }) => fixed(y_mm, 1),
      "#Size": ({ size_mm }) => fixed(size_mm, 1),
      "#Score": ({ score }) => fixed(score),
    },
    faultsFirst(defects, ({ allowed }) => !allowed),
    { onPick, stacks: true },
  );

function details({ summary, result }) {
  const { panel, checked, not_checked, versions, timings_ms } = result;
  const offset_mm = !isMirrored(summary) && panel?.offset_mm;
  const named = (values, format) =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [words(name), format(value)]));
  const list = (items) => sentence(items.join(", ").replaceAll("_", " "));
  const searched = (search) => search && html("a", { href: link("history", { search }) }, search);
  return [
    card(
      "Panel",
      facts({
        Size: panel && `${fixed(panel.length_mm)} × ${fixed(panel.width_mm)} mm`,
        "Size error": panel && `${panel.size_error_mm.map((mm) => signed(mm)).join(", ")} mm`,
        "Contour error": panel?.contour_error_mm != null && [
          against(panel.contour_error_mm, panel.contour_limit_mm, fixed),
          " mm",
        ],
        "Pattern offset": offset_mm && [
          against(Math.hypot(...offset_mm), panel.offset_limit_mm, fixed),
          " mm",
        ],
        "Offset x, y": offset_mm && `${offset_mm.map((mm) => signed(mm)).join(", ")} mm`,
        Code: summary.code,
        Barcode: legible(summary.barcode),
        Serial: searched(summary.serial),
        Order: searched(summary.order),
        "PLC's number": summary.panel_id,
        Delivery: DELIVERIES[summary.delivery],
        Checked: list(checked),
        "Not checked": list(not_checked),
      }),
      html(
        "div",
        { class: "actions" },
        reportLink("Panel report", `panels/${summary.id}`),
        summary.order && reportLink("Order report", "order", { order: summary.order }),
        reportLink("Shift report", "shift", { at: summary.at }),
      ),
    ),
    Object.keys(versions).length > 0 && card("Versions", facts(named(versions, String))),
    Object.keys(timings_ms).length > 0 &&
      card("Timings", facts(named(timings_ms, (ms) => `${fixed(ms, 1)} ms`))),
  ];
}
