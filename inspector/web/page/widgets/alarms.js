// Alarms: the active ones with their remedies, and those that have ended.

import { send } from "../lib/api.js";
import { ask } from "../lib/dialog.js";
import { follower, html, steadier } from "../lib/dom.js";
import { pollNow } from "../lib/feed.js";
import { duration, minute, moment, sentence } from "../lib/format.js";
import { link } from "../lib/route.js";
import { writeButton } from "../lib/session.js";
import { empty, table } from "./blocks.js";
import { flagged, icon } from "./icons.js";

export const STOP = "line.stop";

/** Fills a fieldset with alarms, whose buttons rest for a moment after they have moved. */
export function alarmFollower(fieldset, draw) {
  const [show, steady] = [follower(fieldset, draw), steadier(fieldset)];
  return (alarms) => {
    show(alarms);
    steady(alarms.map(({ code, since }) => code + since).join());
  };
}

async function acknowledge({ code, message, raised_at }) {
  const question = html("p", {}, `${sentence(message)}. Has the cause been put right?`);
  if (code === STOP && !(await ask("Release the line?", question, "Release"))) return;
  const path = `alarms/${encodeURIComponent(code)}/acknowledgement`;
  await send("POST", path, { values: { raised_at } }).finally(pollNow);
}

function placeOf(code) {
  const [component, condition] = code.split(".");
  if (component === "drift") return link("drift", { warning: condition });
  return link(code === "templates.unusable" ? "parts" : "station");
}

export function alarmRow(alarm) {
  const { code, message, remedy, blocking, since, acknowledged, leads } = alarm;
  const isGrave = blocking || code === STOP;
  const marks = [isGrave ? "fail" : "warning", acknowledged && "seen", leads && "leads"];
  return html(
    "div",
    { class: ["alarm", ...marks.filter(Boolean)].join(" ") },
    icon(isGrave ? "stop" : "warning"),
    html(
      "a",
      { href: placeOf(code) },
      html("strong", {}, sentence(message)),
      html("p", {}, remedy),
    ),
    html(
      "aside",
      {},
      html("time", {}, `since ${minute(since)}`),
      acknowledged
        ? html("button", { disabled: true }, "Acknowledged")
        : writeButton("Acknowledge", () => acknowledge(alarm)),
    ),
  );
}

export const lasted = ({ since, until }) => duration(new Date(until) - new Date(since));

export function recentAlarmTable(alarms) {
  if (!alarms.length) return empty("None");
  const ended = ({ until, interrupted }) =>
    until
      ? [
          html("time", {}, moment(until)),
          interrupted && html("p", { class: "quiet" }, "at a restart"),
        ]
      : "Still active";
  return table(
    {
      Began: ({ since }) => html("time", {}, moment(since)),
      Ended: ended,
      "#Lasted": (alarm) => alarm.until && lasted(alarm),
      Alarm: ({ message, remedy, blocking }) => [
        flagged(true, blocking ? "fail" : "warning", sentence(message)),
        html("p", { class: "quiet" }, remedy),
      ],
    },
    alarms,
    { stacks: true },
  );
}
