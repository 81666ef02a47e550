// Control charts and Cpk, for a part's holes, contour and areas or for each drill across parts.

import { explain, get } from "../lib/api.js";
import { follower, html, put } from "../lib/dom.js";
import { every, reloadOn } from "../lib/feed.js";
import { count, fixed, nominal, sentence, signed } from "../lib/format.js";
import { go, link } from "../lib/route.js";
import { card, empty, select, table } from "../widgets/blocks.js";
import { controlChart } from "../widgets/chart.js";
import { flagged } from "../widgets/icons.js";

const CAPABLE_CPK = 1.33;
const RELOAD_MS = 3000;
const TITLES = {
  diameter: "Diameter against the drawing, mm",
  contour: "Distance from the drawing that 95% of the edge keeps within, mm",
  area_width: "Width against the drawing, mm",
};
const DISTANCE = "Distance from its place, mm";
const AXES = ["Along the length (x), mm", "Along the width (y), mm"];
const LEGEND =
  "The band is the mean ± 3 σ. A triangle lies outside it, a cross outside the limit. A point opens its panel.";

/** The parameters that name a feature, in the address and in the API. */
const keyOf = ({ quantity, part, hole, area, diameter_mm, limit_mm }) =>
  part ? { part, quantity, hole, area } : { quantity, diameter_mm, limit_mm };
const addressOf = (feature) => link("drift", keyOf(feature));

function nameOf({ quantity, hole, area, diameter_mm, limit_mm }) {
  if (quantity === "pattern") return "Whole pattern";
  if (quantity === "contour") return "Contour";
  if (area) return `Area ${area}, ${quantity.replace("area_", "")}`;
  return hole
    ? `Hole ${hole}, Ø${nominal(diameter_mm)}, ${quantity}`
    : `Drill Ø${nominal(diameter_mm)} ± ${nominal(limit_mm)}`;
}

const worstFirst = (a, b) =>
  Boolean(b.warning) - Boolean(a.warning) || (a.cpk ?? 1e9) - (b.cpk ?? 1e9);

/** `warning` is the quantity that an alarm warns of. */
export async function driftView({ warning, ...asked }, signal) {
  const subject = html("div", { class: "card filters" });
  const [warned, listed] = [1, 2].map(() => html("div", { class: "stack" }));
  const charted = html("div", { class: "sticky" });
  const problem = html("p", { class: "card problem", role: "alert" });
  const showSubject = follower(subject, subjectChoice);
  const showWarnings = follower(warned, warningCard);
  const showList = follower(listed, capabilityCard);
  const showChart = follower(charted, (chart) => chart && chartCard(chart));

  async function load() {
    const { parts, warnings } = await get("drift");
    // Opened from the menu or from an alarm, it goes straight to what is drifting.
    const drifting = warnings.find(({ feature }) => !warning || feature.quantity === warning);
    if (!asked.part && !asked.quantity && drifting) asked = drifting.feature;
    const { capabilities } = await get("drift/capabilities", { part: asked.part });
    capabilities.sort(worstFirst);
    const picked =
      capabilities.find(({ feature }) => addressOf(feature) === addressOf(asked)) ??
      capabilities[0];
    // The chart stays on its feature when another becomes the worst.
    asked = picked?.feature ?? asked;
    showChart(picked && (await get("drift/chart", keyOf(asked))));
    showSubject({ parts, part: asked.part });
    showWarnings(warnings);
    showList({ capabilities, picked });
  }

  await load();
  const outdated = (error) => put(problem, `These figures are out of date. ${explain(error)}`);
  reloadOn(every(RELOAD_MS), () => load().then(() => put(problem), outdated), signal);
  return html(
    "div",
    { class: "desk" },
    problem,
    subject,
    html(
      "div",
      { class: "split aside-left" },
      html("div", { class: "stack" }, warned, listed),
      charted,
    ),
  );
}

function subjectChoice({ parts, part }) {
  const subjects = [["", "Each drill, across all parts"], ...parts.map((name) => [name, name])];
  const choose = ({ target }) =>
    go("drift", { part: target.value, quantity: target.value ? null : "diameter" });
  return html("label", {}, "Part", select({ onchange: choose }, subjects, part));
}

function warningCard(warnings) {
  const line = ({ feature, message }) =>
    html("a", { href: addressOf(feature) }, flagged(true, "warning", sentence(message)));
  return (
    warnings.length > 0 &&
    card("Heading for a limit", html("div", { class: "problems" }, warnings.map(line)))
  );
}

function capabilityCard({ capabilities, picked }) {
  const columns = {
    Feature: ({ feature, warning }) => flagged(warning, "warning", nameOf(feature)),
    "#Outside": ({ outside }) => flagged(outside > 0, "fail", outside),
    "#Cpk": ({ cpk }) => flagged(cpk != null && cpk < CAPABLE_CPK, "warning", fixed(cpk)),
  };
  const onPick = ({ feature }) => go("drift", keyOf(feature));
  return card(
    "The last 25 panels, worst first",
    picked
      ? table(columns, capabilities, { onPick, isPicked: (each) => each === picked })
      : empty("Nothing is measured yet."),
  );
}

function chartCard({ capability, ids, deviations_mm }) {
  const { feature, panels, mean_mm, sigma_mm, cpk, chart_cpk } = capability;
  const limit = feature.limit_mm;
  const distances = ids.map((_, i) => Math.hypot(...deviations_mm.map((values) => values[i])));
  const outside = distances.map((mm) => mm > limit);
  const chart = (title, series) => [
    html(
      "h3",
      {},
      title,
      series.sigma != null &&
        html("span", {}, `mean ${signed(series.mean, 3)} · σ ${fixed(series.sigma, 3)}`),
    ),
    controlChart({ title, ids, outside, reach: limit, ...series }),
  ];
  const axis = (i) => ({ values: deviations_mm[i], mean: mean_mm[i], sigma: sigma_mm[i] });
  const limits = feature.quantity === "contour" ? [limit] : [-limit, limit];
  // A position's limit is a circle, so it holds for the distance and not for either axis.
  const charts =
    deviations_mm.length > 1
      ? [
          chart(DISTANCE, { values: distances, limits: [limit] }),
          AXES.map((title, i) => chart(title, { ...axis(i), limits: [] })),
        ]
      : chart(TITLES[feature.quantity], { ...axis(0), limits });
  const overall =
    chart_cpk != null && ` Over all ${count(panels)} panels, Cpk is ${fixed(chart_cpk)}.`;
  return card(
    [nameOf(feature), html("span", {}, `Cpk ${fixed(cpk)}`)],
    charts,
    html("p", { class: "quiet" }, LEGEND, overall),
  );
}
