// Lays a scan out like the part's drawing: in millimetres, the length running right and the front
// edge at the bottom. The scan is only ever turned, never mirrored.

import { words } from "./format.js";

const HOLE_CAUSES = {
  missing: "missing_hole",
  unexpected: "unexpected_hole",
  misplaced: "misplaced_hole",
  wrong_diameter: "wrong_diameter",
  misshapen: "misshapen_hole",
  hidden: "feature_hidden",
};
const MIRRORED = ["wrong_hand", "wrong_face"];
const DEVIATION_TAGS = {
  wrong_contour: "Contour",
  missing_area: "Not cut",
  wrong_area: "Miscut",
  unexpected_machining: "Extra cut",
};

export const areaName = ({ kind, number }) =>
  `${kind === "cutout" ? "Cut-out" : words(kind ?? "area")} ${number}`;

/** A mirror image can fit a part's drawing here and there, which says nothing of those places. */
export const isMirrored = ({ causes }) => causes.some((cause) => MIRRORED.includes(cause));

/** Without those that only follow from a mirror image, which the verdict leaves out too. */
export const deviationsOf = ({ summary, result }) =>
  result.deviations.filter(({ cause }) => !isMirrored(summary) || summary.causes.includes(cause));

const minus = ([ax, ay], [bx, by]) => [ax - bx, ay - by];
const cross = ([ax, ay], [bx, by]) => ax * by - ay * bx;

function around(points, margin = 0) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  const [x, y] = [Math.min(...xs) - margin, Math.min(...ys) - margin];
  return { x, y, width: Math.max(...xs) + margin - x, height: Math.max(...ys) + margin - y };
}

/** The corners of a half-open box, where pixel centres lie at integers. */
const corners = ([x0, y0, x1, y1]) =>
  [
    [x0, y0],
    [x1, y0],
    [x1, y1],
    [x0, y1],
  ].map(([x, y]) => [x - 0.5, y - 0.5]);

function turn(outline, [width, height]) {
  if (!outline) return height > width ? Math.PI / 2 : 0;
  const [length, across] = [1, 3].map((corner) => minus(outline[corner], outline[0]));
  // The bottom face shows the drawing mirrored, so there the length runs left.
  return Math.atan2(length[1], length[0]) + (cross(length, across) > 0 ? Math.PI : 0);
}

/** Where everything in a panel's record lies, or null if there is nothing to show. */
export function layOut({ summary, result, images }) {
  const size =
    result.scan_size_px ?? images.find((image) => image.kind === "preview")?.box_px.slice(2);
  if (!size) return null;
  const [sx, sy] = result.mm_per_px ?? [1, 1];
  const toMm = ([x, y]) => [x * sx, y * sy];
  const angle = turn(result.panel?.corners_px.map(toMm), toMm(size));
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const matrix = [cos * sx, -sin * sx, sin * sy, cos * sy];
  const place = ([x, y]) => [matrix[0] * x + matrix[2] * y, matrix[1] * x + matrix[3] * y];
  const circle = (rim) =>
    rim && {
      at: place([rim.x_px, rim.y_px]),
      radius: (rim.width_px * sx + rim.height_px * sy) / 4,
    };

  const holes = result.holes
    .filter((hole) => hole.expected_px || hole.measured_px)
    .map((hole) => {
      const [expected, measured] = [circle(hole.expected_px), circle(hole.measured_px)];
      const { at, radius } = expected ?? measured;
      const label = hole.number ? `Hole ${hole.number}` : "Extra hole";
      const box = around([at, (measured ?? expected).at], radius);
      const [bad, cause] = [hole.status !== "ok", HOLE_CAUSES[hole.status]];
      const tag =
        hole.status === "missing" ? `${hole.number} missing` : `${hole.number ?? "Extra"}`;
      return { source: hole, bad, cause, label, tag, box, expected, measured };
    });
  const boxed = (source) => ({ source, box: around(corners(source.box_px).map(place)) });
  const defects = result.defects.map((defect) => ({
    ...boxed(defect),
    bad: !defect.allowed,
    cause: "surface_defect",
    label: words(defect.kind),
    tag: words(defect.kind),
  }));
  const shaped = (source, rings_px) => {
    const rings = rings_px.map((ring) => ring.map(place));
    return { source, rings, box: around(rings.flat()) };
  };
  const areas = result.areas
    .filter((area) => area.rings_px.length > 0)
    .map((area) => ({
      ...shaped(area, area.rings_px),
      // An area's other faults are among the deviations, each in its own place.
      bad: area.status === "hidden",
      cause: "feature_hidden",
      label: `${areaName(area)}, hidden`,
      tag: "Hidden",
    }));
  const deviations = deviationsOf({ summary, result }).map((deviation) => ({
    ...shaped(deviation, [deviation.points_px]),
    bad: true,
    cause: deviation.cause,
    label: words(deviation.cause),
    tag: DEVIATION_TAGS[deviation.cause] ?? words(deviation.cause),
  }));
  const marks = [...holes, ...areas, ...deviations, ...defects];
  const rank = (mark) => summary.causes.indexOf(mark.cause);
  const outline = result.panel?.corners_px.map(place);
  const contour = result.panel?.contour_px.length ? result.panel.contour_px.map(place) : outline;
  const extent = around(outline ?? corners([0, 0, ...size]).map(place));
  const margin = outline ? 0.02 * extent.width + 0.045 * extent.height : 0;
  return {
    matrix,
    mirrored: isMirrored(summary),
    outline,
    contour,
    holes,
    areas,
    deviations,
    defects,
    marks,
    stickers: (result.panel?.labels_px ?? []).map((ring) => ring.map(place)),
    crops: images.filter((image) => image.kind === "crop").map(boxed),
    findings: marks.filter((mark) => mark.bad).sort((a, b) => rank(a) - rank(b)),
    whole: grown(extent, margin),
  };
}

export const grown = ({ x, y, width, height }, margin) =>
  around(
    [
      [x, y],
      [x + width, y + height],
    ],
    margin,
  );

/** A view that shows a mark with a little of its surroundings. */
export const closeUp = ({ box }) =>
  grown(box, Math.min(Math.max(4, 0.25 * Math.max(box.width, box.height)), 25));

export const overlap = (a, b) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
