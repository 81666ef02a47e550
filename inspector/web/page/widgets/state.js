// The band at the top of every view: whether the line is well and, if not, what to do.

import { follower, html } from "../lib/dom.js";
import { clock, sentence, words } from "../lib/format.js";
import { link } from "../lib/route.js";
import { STOP, alarmFollower, alarmRow, lasted } from "./alarms.js";
import { icon } from "./icons.js";

const MOST_ALARMS = 2;
const ENDED_SHOWN_MS = 300_000;
const STATES = {
  ready: ["calm", "running", "Inspecting"],
  starting: ["warning", "waiting", "Starting", "Panels are rejected until the station is ready"],
  stopping: ["warning", "waiting", "Shutting down", "Further panels are rejected"],
  observing: ["warning", "observing", "Observing only", "Panels are recorded, not sorted"],
  bypass: ["fail", "warning", "Gate bypassed", "Every panel goes through, faulty ones too"],
  fault: ["fail", "stop", "Not inspecting", "Every panel is rejected"],
  stalled: ["fail", "stop", "Stalled", "The station makes no progress and will restart"],
  stop: ["fail", "stop", "Stop the line", "Too many rejects in a row"],
  lost: ["fail", "lost", "No contact with the station", "Check its power and the network"],
  locked: ["warning", "lost", "Not signed in", "Sign in to see this station"],
};

/** Alarms that cost panels although the station stays ready: only a later scan can end them. */
const DISTURBANCES = [
  [/^camera\.(sensor|encoder)/, "Sensor fault"],
  [/^camera\.(?!speck)/, "Camera fault"],
  [/^(line|plc)\.tracking/, "Tracking fault"],
  [/^line\.overload/, "Overloaded"],
  [/^plc\./, "PLC fault"],
  [/^barcode\./, "Barcode fault"],
  [/^inference\./, "Software fault"],
  [/^templates\.selected/, "Part not usable"],
];

export const PROVIDERS = {
  CPUExecutionProvider: "CPU",
  CUDAExecutionProvider: "GPU (CUDA)",
  TensorrtExecutionProvider: "GPU (TensorRT)",
};

const disturbanceOf = ({ code }) => DISTURBANCES.find(([pattern]) => pattern.test(code))?.[1];

/** An entry like those of STATES. */
function conditionOf({ bypass, state, live, stop_line, causes, alarms }) {
  // Ahead of the faults, each of which would promise that panels are rejected.
  if (bypass && state !== "observing") return STATES.bypass;
  if (!live) return STATES.stalled;
  if (stop_line) return STATES.stop;
  const disturbance = state === "ready" && alarms.map(disturbanceOf).find(Boolean);
  if (disturbance) return ["warning", "warning", disturbance, "Good panels may be rejected"];
  const [tone, shape, title, meaning] = STATES[state];
  const unexplained = causes.filter((cause) => !alarms.some(({ message }) => message === cause));
  return [tone, shape, title, [meaning, ...unexplained].filter(Boolean).join(". ")];
}

/** What stops the line, then what costs panels. One that has been seen makes way for the others. */
function mostUrgentFirst(alarms) {
  const rank = (alarm) =>
    alarm.code === STOP ? 0 : alarm.blocking ? 1 : (alarm.leads ? 2 : 4) + alarm.acknowledged;
  return alarms
    .map((alarm) => ({ ...alarm, leads: Boolean(disturbanceOf(alarm)) }))
    .sort((a, b) => rank(a) - rank(b));
}

/** Only what the band shows, so that it is redrawn only when that changes. */
export function stateOf(overview, trouble) {
  if (trouble) {
    const [tone, shape, title, meaning] = STATES[trouble];
    const text = overview ? `${meaning}. Last answer at ${clock(overview.at)}.` : meaning;
    return { tone, shape, title, text, components: [], alarms: [], ended: null };
  }
  const { status, at, last_ended_alarm: ended } = overview;
  const { selected_part, components, provider } = status;
  const alarms = mostUrgentFirst(status.alarms);
  const [tone, shape, title, meaning] = conditionOf({ ...status, alarms });
  const label = (name) => (name === "inference" && PROVIDERS[provider]) || words(name);
  return {
    tone,
    shape,
    title,
    text: meaning || (selected_part && `Selected part: ${selected_part}`),
    components: Object.entries(components).map(([name, { health }]) => [label(name), health]),
    alarms,
    ended: ended && new Date(at) - new Date(ended.until) < ENDED_SHOWN_MS && ended,
  };
}

export const healthIcon = (health) =>
  icon({ ok: "pass", warning: "warning", fault: "stop" }[health]);

/** Returns a function that shows a state in `element`. */
export function stateBand(element) {
  const [heading, past] = ["heading", "ended"].map((name) => html("div", { class: name }));
  const active = html("fieldset", { class: "alarms" });
  const band = element.appendChild(html("div", { hidden: true }, heading, active, past));
  const showHeading = follower(heading, headingOf);
  const showAlarms = alarmFollower(active, firstAlarms);
  const showEnded = follower(past, endedAlarm);
  return ({ tone, alarms, ended, ...rest }) => {
    Object.assign(band, { className: `band ${tone}`, hidden: false });
    showHeading(rest);
    showAlarms(alarms);
    showEnded(ended);
  };
}

const headingOf = ({ shape, title, text, components }) => [
  html("h1", {}, icon(shape), title),
  html("p", {}, text),
  html(
    "a",
    { class: "components", href: link("station") },
    components.map(([label, health]) => html("span", { class: health }, healthIcon(health), label)),
  ),
];

function firstAlarms(alarms) {
  const more = alarms.length - MOST_ALARMS;
  return [
    alarms.slice(0, MOST_ALARMS).map(alarmRow),
    more > 0 &&
      html("a", { class: "more", href: link("station") }, html("b", {}, `+${more}`), " more"),
  ];
}

/** An alarm can be over before anyone has read it. */
const endedAlarm = (alarm) =>
  alarm &&
  html(
    "a",
    { href: link("station") },
    `Ended at ${clock(alarm.until)}, after ${lasted(alarm)}: ${sentence(alarm.message)}`,
  );
