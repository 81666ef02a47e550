// A control chart: one deviation from the drawing, panel by panel.

import { svg } from "../lib/dom.js";
import { signed } from "../lib/format.js";
import { go } from "../lib/route.js";

const [WIDEST, HEIGHT] = [900, 190];
const [LEFT, TOP, BOTTOM] = [52, 10, HEIGHT - 26];

/** `outside` marks the panels past the limit, and the scale shows at least `reach`. */
export function controlChart({ title, ids, values, outside, limits, reach, mean, sigma }) {
  const width = Math.min(WIDEST, innerWidth); // or a phone would shrink the labels
  const right = width - 62;
  const band = sigma == null ? [] : [mean - 3 * sigma, mean + 3 * sigma];
  const top = 1.12 * Math.max(reach, ...[...band, ...values].map(Math.abs));
  // A distance has only one limit, and is never below 0.
  const bottom = limits.length === 1 ? Math.min(-0.05 * top, ...band) : -top;
  const x = (index) => LEFT + (right - LEFT) * ((index + 0.5) / ids.length);
  const y = (mm) => TOP + ((top - mm) / (top - bottom)) * (BOTTOM - TOP);
  const rule = (kind, mm) => svg("path", { class: kind, d: `M${LEFT} ${y(mm)}H${right}` });
  const text = (at, height, anchor, content) =>
    svg("text", { x: at, y: height, "text-anchor": anchor }, content);

  function shape(mm, index) {
    if (outside[index]) return svg("path", { class: "outside", d: "M-4-4l8 8m0-8l-8 8" });
    const isUnusual = sigma > 0 && Math.abs(mm - mean) > 3 * sigma;
    if (isUnusual) return svg("path", { class: "unusual", d: "M0-4l4 7h-8z" });
    return svg("circle", { r: 2 });
  }

  const point = (mm, index) =>
    svg(
      "g",
      {
        class: "point",
        transform: `translate(${x(index)} ${y(mm)})`,
        onclick: () => go("panel", { id: ids[index] }),
      },
      svg("title", {}, `Panel ${ids[index]}: ${signed(mm, 3)} mm`),
      shape(mm, index),
    );

  const ticks = [0, ...(limits.length ? limits : [-reach, reach])];
  // A gross fault squeezes the scale, and the labels must not run into each other.
  const labelled = y(0) - y(reach) > 14 ? ticks : [0];
  return svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": title },
    band.length > 0 && [
      svg("rect", {
        class: "control",
        x: LEFT,
        width: right - LEFT,
        y: y(band[1]),
        height: y(band[0]) - y(band[1]),
      }),
      rule("mean", mean),
    ],
    rule("zero", 0),
    limits.map((mm) => rule("limit", mm)),
    labelled.map((mm) => [
      text(LEFT - 8, y(mm) + 4, "end", signed(mm)),
      text(right + 8, y(mm) + 4, "start", mm ? limits.includes(mm) && "limit" : "drawing"),
    ]),
    top > 2 * reach && text(LEFT - 8, TOP + 8, "end", signed(top, 1)),
    svg("polyline", { points: values.map((mm, index) => [x(index), y(mm)]).join(" ") }),
    values.map(point),
    text(LEFT, HEIGHT - 4, "start", `Panel ${ids[0]}`),
    text(right, HEIGHT - 4, "end", `Panel ${ids.at(-1)}`),
  );
}
