// The wall screen: the last panel, the last reject, the shift and the recent panels.

import { get } from "../lib/api.js";
import { follower, html } from "../lib/dom.js";
import { onOverview } from "../lib/feed.js";
import { ago, clock, count, minute, percent, reasonText, words } from "../lib/format.js";
import { layOut } from "../lib/layout.js";
import { link } from "../lib/route.js";
import { causeBars, empty, headline } from "../widgets/blocks.js";
import { MISSED, OUTCOMES, icon, outcomeOf } from "../widgets/icons.js";
import { imageUrl, loupe, scanFigure } from "../widgets/scan.js";

const MOST_REASONS = 2;
const MOST_CAUSES = 3;
const PREVIEW_TRIES = 3;
const PREVIEW_WAIT_MS = 450;
const IMAGES_DUE_MS = 10_000;

export function lineView(_parameters, signal) {
  const section = (name, label) => html("section", { class: name, "aria-label": label });
  const last = section("card last", "Last panel");
  const shift = section("card shift", "This shift");
  const reject = section("card reject", "Last reject");
  const recent = section("recent", "Recent panels");
  const showReject = follower(reject, lastReject);
  const followLast = recordFollower(follower(last, lastPanel));
  const followReject = recordFollower(showReject);
  const showShift = follower(shift, shiftFigures);
  const showRecent = follower(recent, (panels) => panels.map(recentTile));

  onOverview((overview, trouble) => {
    if (trouble) return;
    const { production, at } = overview;
    followLast(production?.recent[0], at);
    if (production) followReject(production.last_reject, at);
    else showReject({ isUnknown: true });
    showShift(production && { ...production.shift, ...production.statistics });
    showRecent(production?.recent ?? []);
  }, signal);
  return html("div", { class: "line-view" }, last, shift, reject, recent);
}

const previewOf = (panel) => panel.images.find((image) => image.kind === "preview");

/** A panel's record, once its scan is loaded too: then the picture changes in one step. */
async function loadRecord(id, tries) {
  const panel = await get(`panels/${id}`);
  if (previewOf(panel)) {
    const image = html("img", { src: imageUrl(panel, previewOf(panel).name) });
    await image.decode().catch(() => {});
  } else if (tries > 1) {
    await new Promise((resolve) => setTimeout(resolve, PREVIEW_WAIT_MS));
    return loadRecord(id, tries - 1);
  }
  return panel;
}

/** Keeps `show` supplied with the record behind a summary, and with its images as they come. */
function recordFollower(show) {
  let panel = null;
  let loading = false;
  return async (summary, now) => {
    if (loading) return;
    const isNew = summary?.id !== panel?.summary.id || summary?.at !== panel?.summary.at;
    const isFresh = summary && new Date(now) - new Date(summary.at) < IMAGES_DUE_MS;
    if (!summary) panel = null;
    else if (isNew || (isFresh && lacksImages(panel))) {
      loading = true;
      panel = await loadRecord(summary.id, isNew && isFresh ? PREVIEW_TRIES : 1).catch(() => null);
      loading = false;
    }
    // A delivery is settled after its record is stored, so the overview may know better.
    if (panel && panel.summary.delivery === "pending") panel = { ...panel, summary };
    show(panel && { panel: onWall(panel), age: ago(panel.summary.at, now) });
  };
}

function lacksImages(panel) {
  const layout = layOut(panel);
  return !previewOf(panel) || (layout.findings.length > 0 && layout.crops.length === 0);
}

const onWall = (panel) => ({
  ...panel,
  images: panel.images.filter((image) => image.kind !== "scan"),
});

function reasons({ summary, result }, most) {
  const all = outcomeOf(summary) === "missed" ? [{ message: MISSED }] : result.reasons;
  const more =
    all.length > most &&
    html("span", { class: "quiet" }, ` and\u00a0${all.length - most}\u00a0more`);
  const line = (reason, index) => html("li", {}, reasonText(reason), index === most - 1 && more);
  return html("ul", { class: "reasons" }, all.slice(0, most).map(line));
}

function coverage({ holes, checked }) {
  const inOrder =
    holes.length > 0 && `${count(holes.length)} of ${count(holes.length)} holes within tolerance`;
  return html(
    "ul",
    { class: "reasons" },
    inOrder && html("li", {}, inOrder),
    html("li", { class: "quiet" }, `Checked: ${checked.join(", ").replaceAll("_", " ")}`),
  );
}

function lastPanel(record) {
  if (!record) return empty("No panel to show");
  const { panel, age } = record;
  const { id, at } = panel.summary;
  const outcome = outcomeOf(panel.summary);
  const layout = layOut(panel);
  return html(
    "a",
    { class: outcome, href: link("panel", { id }) },
    headline(panel.summary, `${clock(at)} · ${age}`),
    html("div", { class: "stage" }, layout ? scanFigure(panel, layout).element : empty("No scan")),
    outcome === "pass" ? coverage(panel.result) : reasons(panel, MOST_REASONS),
  );
}

function lastReject(record) {
  if (!record?.panel)
    return [html("h2", {}, "Last reject"), empty(record?.isUnknown ? "Not known" : "None")];
  const { panel, age } = record;
  const { id, part, causes } = panel.summary;
  const outcome = outcomeOf(panel.summary);
  const title = causes.length ? words(causes[0]) : OUTCOMES[outcome];
  const layout = layOut(panel);
  const finding = layout?.findings.find((mark) => mark.cause === causes[0]);
  return [
    html("h2", {}, "Last reject", html("span", {}, age)),
    html(
      "a",
      { href: link("panel", { id }) },
      finding && loupe(panel, layout, finding),
      html("strong", { class: `flag ${outcome}` }, icon(outcome), title),
      html("p", { class: "quiet" }, [`Panel ${id}`, part].filter(Boolean).join(" · ")),
      reasons(panel, 1),
      causes.length > 1 &&
        html("p", { class: "quiet" }, `Also: ${causes.slice(1).map(words).join(", ")}`),
    ),
  ];
}

function shiftFigures(shift) {
  if (!shift) return empty("The records cannot be read");
  const { since, until, total, passed, missed, failed, not_inspected, causes } = shift;
  const tally = (outcome, panels, filter = { verdict: outcome }) =>
    html(
      "a",
      { href: link("history", { since, ...filter }) },
      html("span", {}, icon(outcome), OUTCOMES[outcome]),
      html("b", {}, count(panels)),
    );
  return [
    html("h2", {}, "This shift", html("span", {}, `${minute(since)} – ${minute(until)}`)),
    html(
      "div",
      { class: "figures" },
      html(
        "div",
        { class: "yield" },
        html("b", {}, percent(total ? passed / total : null), html("small", {}, "%")),
        `yield of ${count(total)}`,
      ),
      html(
        "div",
        { class: "tallies" },
        tally("pass", passed),
        tally("fail", failed),
        tally("not_inspected", not_inspected),
        missed > 0 && tally("missed", missed, { verdict: "pass", delivery: "missed" }),
      ),
    ),
    causeBars(causes.slice(0, MOST_CAUSES), { since }),
  ];
}

function recentTile(summary) {
  const { id, causes } = summary;
  const outcome = outcomeOf(summary);
  return html(
    "a",
    {
      class: outcome,
      href: link("panel", { id }),
      title: [OUTCOMES[outcome], ...causes.map(words)].join(" · "),
    },
    icon(outcome),
    html("span", {}, id),
  );
}
