// A control chart: one deviation from the drawing, panel by panel.

import { svg } from "../lib/dom.js";
import { signed } from "../lib/format.js";
import { go } from "../lib/route.js";

const [WIDTH, HEIGHT] = [900, 250];
const [LEFT, RIGHT, TOP, BOTTOM] = [52, WIDTH - 62, 10, HEIGHT - 26];

export function controlChart({ title, ids, values, mean, sigma, limit }) {
  const reach = 1.12 * Math.max(limit, Math.abs(mean) + 3 * sigma, ...values.map(Math.abs));
  const x = (index) => LEFT + (RIGHT - LEFT) * ((index + 0.5) / ids.length);
  const y = (mm) => (TOP + BOTTOM) / 2 - ((mm / reach) * (BOTTOM - TOP)) / 2;
  const rule = (kind, mm) => svg("path", { class: kind, d: `M${LEFT} ${y(mm)}H${RIGHT}` });
  const text = (at, height, anchor, content) =>
    svg("text", { x: at, y: height, "text-anchor": anchor }, content);

  function point(mm, index) {
    const outside = Math.abs(mm) > limit;
    const unusual = sigma > 0 && Math.abs(mm - mean) > 3 * sigma;
    return svg(
      "g",
      {
        class: "point",
        transform: `translate(${x(index)} ${y(mm)})`,
        onclick: () => go("panel", { id: ids[index] }),
      },
      svg("title", {}, `Panel ${ids[index]}: ${signed(mm, 3)} mm`),
      outside || unusual
        ? svg(
            "path",
            outside
              ? { class: "outside", d: "M-4-4l8 8m0-8l-8 8" }
              : { class: "unusual", d: "M0-4l4 7h-8z" },
          )
        : svg("circle", { r: 2 }),
    );
  }

  return svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title },
    svg("rect", {
      class: "control",
      x: LEFT,
      width: RIGHT - LEFT,
      y: y(mean + 3 * sigma),
      height: y(0) - y(6 * sigma),
    }),
    [-limit, 0, limit].map((mm) => [
      rule(mm ? "limit" : "zero", mm),
      text(LEFT - 8, y(mm) + 4, "end", signed(mm)),
      text(RIGHT + 8, y(mm) + 4, "start", mm ? "limit" : "drawing"),
    ]),
    rule("mean", mean),
    svg("polyline", { points: values.map((mm, index) => [x(index), y(mm)]).join(" ") }),
    values.map(point),
    text(LEFT, HEIGHT - 4, "start", `Panel ${ids[0]}`),
    text(RIGHT, HEIGHT - 4, "end", `Panel ${ids.at(-1)}`),
  );
}
