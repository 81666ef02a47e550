// A panel's scan with the template laid over it and each finding marked.

import { url } from "../lib/api.js";
import { html, put, svg } from "../lib/dom.js";
import { closeUp, grown, overlap } from "../lib/layout.js";

const MOST_LABELS = 12;
const OUTLINE_CAUSES = ["wrong_size", "shifted_pattern"];

/** The time tells browsers' caches apart when a new data folder counts from 1 again. */
export const imageUrl = ({ summary }, name) =>
  url(`panels/${summary.id}/images/${name}`, { at: summary.at });

const ring = ({ at: [x, y], radius }, extra = 0) => {
  const r = radius + extra;
  return `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
};
const cross = ({ at: [x, y] }, r) => `M${x - r} ${y}h${2 * r}M${x} ${y - r}v${2 * r}`;
const polygon = (points) => `M${points.join("L")}z`;
const frame = ({ x, y, width, height }) => `M${x} ${y}h${width}v${height}h${-width}z`;

/** Drawn twice, so that a line stands out on white and on black decors. */
const stroke = (kind, paths) =>
  paths.length > 0 &&
  ["halo", "line"].map((layer) => svg("path", { class: `${layer} ${kind}`, d: paths.join("") }));

function label({ label: text, box }, whole, unit) {
  const [width, gap] = [text.length * 13 + 26, 24 * unit];
  const toLeft = box.x + box.width / 2 > whole.x + whole.width / 2;
  const x = toLeft ? box.x - gap - width * unit : box.x + box.width + gap;
  return svg(
    "g",
    { class: "label", transform: `translate(${x} ${box.y + box.height / 2}) scale(${unit})` },
    svg("rect", { y: -18, width, height: 36, rx: 6 }),
    svg("text", { x: width / 2, y: 8 }, text),
  );
}

/** `unit` is the millimetres that a sixteenth of a rem covers: marks keep their size in a zoom. */
function marks({ outline, holes, defects, findings, whole }, causes, unit, labelled) {
  // From afar a ring goes round each hole; close up, the drawn and the measured rim are compared.
  const isNear = (hole) => (hole.expected ?? hole.measured).radius > 14 * unit;
  const [near, far] = [holes.filter(isNear), holes.filter((hole) => !isNear(hole))];
  const rims = (list, side) => list.map((hole) => hole[side]).filter(Boolean);
  const exact = (rim) => ring(rim) + cross(rim, 5 * unit);
  const good = (list) => list.filter((mark) => !mark.bad);
  const bad = (list) => list.filter((mark) => mark.bad);
  const wrongOutline = causes.some((cause) => OUTLINE_CAUSES.includes(cause));
  return [
    outline && stroke(wrongOutline ? "bad" : "edge", [polygon(outline)]),
    stroke(
      "drawn",
      rims(near, "expected").map((rim) => ring(rim)),
    ),
    stroke(
      "good",
      rims(near, "expected").map((rim) => cross(rim, 5 * unit)),
    ),
    stroke("good", rims(good(near), "measured").map(exact)),
    stroke(
      "good",
      rims(good(far), "expected").map((rim) => ring(rim, 3.5 * unit)),
    ),
    stroke(
      "drawn",
      good(defects).map((defect) => frame(defect.box)),
    ),
    stroke("bad fine", rims(bad(near), "measured").map(exact)),
    stroke("bad", [
      ...bad(far).map((hole) => ring(hole.expected ?? hole.measured, 13 * unit)),
      ...bad(near)
        .filter((hole) => !hole.measured)
        .map((hole) => ring(hole.expected, 8 * unit)),
      ...bad(defects).map((defect) => frame(grown(defect.box, 4 * unit))),
    ]),
    labelled && findings.length <= MOST_LABELS && findings.map((mark) => label(mark, whole, unit)),
  ];
}

/** Returns the element, `show(box)` to move its view, and `addImage` to lay a finer one on top. */
export function scanFigure(panel, layout, { box = layout.whole, labelled = true } = {}) {
  const images = svg("g", { transform: `matrix(${layout.matrix} 0 0)` });
  const overlay = svg("g", { class: "marks" });
  const element = svg(
    "svg",
    { class: "scan", role: "img", "aria-label": `Scan of panel ${panel.summary.id}` },
    layout.outline && svg("path", { class: "blank", d: polygon(layout.outline) }),
    images,
    overlay,
  );
  let drawnUnit = 0;

  function show(view) {
    box = view;
    element.setAttribute("viewBox", `${box.x} ${box.y} ${box.width} ${box.height}`);
    const { clientWidth, clientHeight } = element;
    if (!clientWidth || !clientHeight) return;
    const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
    const unit = (Math.max(box.width / clientWidth, box.height / clientHeight) * rem) / 16;
    if (unit !== drawnUnit) put(overlay, marks(layout, panel.summary.causes, unit, labelled));
    drawnUnit = unit;
  }

  function addImage({ name, box_px: [x0, y0, x1, y1] }) {
    const place = { x: x0 - 0.5, y: y0 - 0.5, width: x1 - x0, height: y1 - y0 };
    images.append(
      svg("image", { ...place, href: imageUrl(panel, name), preserveAspectRatio: "none" }),
    );
  }

  const resizes = new ResizeObserver(() =>
    element.isConnected ? show(box) : resizes.disconnect(),
  );
  resizes.observe(element);
  panel.images.filter((image) => image.kind === "preview").forEach(addImage);
  show(box);
  return { element, show, addImage, view: () => box };
}

/** One finding, close up and at full resolution. */
export function loupe(panel, layout, finding) {
  const box = closeUp(finding);
  const figure = scanFigure(panel, layout, { box, labelled: false });
  layout.crops
    .filter((crop) => overlap(crop.box, box))
    .forEach((crop) => figure.addImage(crop.source));
  return html("div", { class: "loupe" }, figure.element);
}
