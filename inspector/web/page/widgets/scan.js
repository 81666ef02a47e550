// A panel's scan with the template laid over it and each finding marked.

import { url } from "../lib/api.js";
import { html, put, svg } from "../lib/dom.js";
import { closeUp, grown, overlap } from "../lib/layout.js";

const MOST_TAGS = 12;
const OUTLINE_CAUSES = ["wrong_size", "shifted_pattern", "wrong_contour"];
const AREA_STROKES = {
  missing: "drawn",
  wrong: "drawn",
  hidden: "bad fine",
  not_checked: "unchecked",
};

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

/** A tag above or below each finding, toward the panel's middle, moved on until it hides nothing. */
function tags({ findings, holes, whole }, unit) {
  const rings = findings.map(({ box }) => grown(box, 14 * unit));
  const taken = [...rings];
  return findings.flatMap(({ tag, source }, index) => {
    const own = rings[index];
    const [width, height] = [(tag.length * 14 + 22) * unit, 36 * unit];
    const middle = own.x + own.width / 2;
    const down = own.y + own.height / 2 < whole.y + whole.height / 2;
    const start = down ? own.y + own.height : own.y;
    const x = Math.max(whole.x, Math.min(middle - width / 2, whole.x + whole.width - width));
    function clearOf(others) {
      const box = { x, y: down ? start + 10 * unit : start - 10 * unit - height, width, height };
      while (others.some((other) => overlap(other, box))) box.y += (down ? 10 : -10) * unit;
      return box.y >= whole.y && box.y + height <= whole.y + whole.height && box;
    }
    const box = clearOf([...taken, ...holes.map((hole) => hole.box)]) || clearOf(taken);
    if (!box) return [];
    taken.push(grown(box, 2 * unit));
    return {
      source,
      box,
      leader: `M${middle} ${start}V${box.y + height / 2}`,
      element: svg(
        "g",
        { class: "tag", transform: `translate(${box.x} ${box.y}) scale(${unit})` },
        svg("rect", { width: width / unit, height: 36, rx: 7 }),
        svg("text", { x: width / unit / 2, y: 26.5 }, tag),
      ),
    };
  });
}

/** Each sound hole's number, where there is room. A faulty one has its tag. */
function numbers({ holes }, unit, tagged) {
  const taken = tagged.map((tag) => tag.box);
  return holes.map(({ source, expected }) => {
    if (!expected || tagged.some((tag) => tag.source === source)) return null;
    const aside = 0.7 * expected.radius + 4 * unit;
    const [x, y] = [expected.at[0] + aside, expected.at[1] - aside];
    const box = {
      x,
      y: y - 16 * unit,
      width: `${source.number}`.length * 13 * unit,
      height: 16 * unit,
    };
    if (taken.some((other) => overlap(other, box))) return null;
    taken.push(box);
    return caption("number", [x, y], unit, source.number);
  });
}

const caption = (kind, at, unit, text) =>
  svg("text", { class: kind, transform: `translate(${at}) scale(${unit})` }, text);

function labels(layout, unit, numbered) {
  const { findings, outline } = layout;
  const tagged = findings.length <= MOST_TAGS ? tags(layout, unit) : [];
  const leaders = tagged.map((tag) => tag.leader);
  const front = outline && [0, 1].map((axis) => (outline[0][axis] + outline[1][axis]) / 2);
  return [
    front && caption("front", [front[0], front[1] + 19 * unit], unit, "front edge"),
    numbered && numbers(layout, unit, tagged),
    stroke("bad fine", leaders),
    tagged.map((tag) => tag.element),
  ];
}

/** `unit` is the millimetres that a sixteenth of a rem covers: marks keep their size in a zoom. */
function marks({ contour, holes, areas, deviations, defects, stickers, mirrored }, causes, unit) {
  const paths = {
    edge: [],
    unchecked: [],
    drawn: [],
    good: [],
    "bad fine": [],
    bad: [],
    absent: [],
  };
  const sound = mirrored ? "drawn" : "good";
  // A panel that is out of square has no one place that is wrong.
  const wrongOutline = causes.some(
    (cause) => OUTLINE_CAUSES.includes(cause) && !deviations.some((each) => each.cause === cause),
  );
  if (contour) paths[wrongOutline ? "bad" : "edge"].push(polygon(contour));
  paths.unchecked.push(...stickers.map(polygon));
  for (const { source, rings } of areas)
    paths[AREA_STROKES[source.status] ?? sound].push(...rings.map(polygon));
  for (const { rings, box } of deviations) {
    const isSmall = Math.max(box.width, box.height) < 44 * unit;
    if (isSmall) paths.bad.push(frame(grown(box, 12 * unit)));
    paths["bad fine"].push(...rings.map(polygon));
  }
  for (const { bad, expected, measured } of holes) {
    const rim = expected ?? measured;
    // From afar a ring goes round each hole; close up, the drawn and the measured rim are compared.
    const isFar = rim.radius < 22 * unit;
    if (!measured) paths.absent.push(ring(rim, isFar ? 12 * unit : 0));
    else if (isFar) paths[bad ? "bad" : sound].push(ring(rim, (bad ? 12 : 4) * unit));
    else {
      if (expected) paths.drawn.push(ring(expected));
      if (expected) paths.good.push(cross(expected, 5 * unit));
      paths[bad ? "bad fine" : "good"].push(ring(measured), cross(measured, 5 * unit));
    }
  }
  for (const { bad, box } of defects)
    paths[bad ? "bad" : "drawn"].push(frame(grown(box, 4 * unit)));
  return Object.entries(paths).map(([kind, list]) => stroke(kind, list));
}

/** Returns the element, `show(box)` to move its view, and `addImage` to lay a finer one on top. */
export function scanFigure(
  panel,
  layout,
  { box = layout.whole, labelled = true, numbered = false } = {},
) {
  const images = svg("g", { transform: `matrix(${layout.matrix} 0 0)` });
  const overlay = svg("g", { class: "marks" });
  const element = svg(
    "svg",
    { class: "scan", role: "img", "aria-label": `Scan of panel ${panel.summary.id}` },
    layout.contour && svg("path", { class: "blank", d: polygon(layout.contour) }),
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
    if (unit === drawnUnit) return;
    drawnUnit = unit;
    put(
      overlay,
      marks(layout, panel.summary.causes, unit),
      labelled && labels(layout, unit, numbered),
    );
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
  return html("div", { class: "loupe" }, figure.element, html("span", {}, finding.label));
}
