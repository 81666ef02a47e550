// For maintenance: alarms, each component's health, the models and the audit log.

import { explain, get, send } from "../lib/api.js";
import { ask, notify } from "../lib/dialog.js";
import { follower, html, put } from "../lib/dom.js";
import { onOverview, pollNow, reloadOn } from "../lib/feed.js";
import { fixed, moment, sentence, words } from "../lib/format.js";
import { link, refresh } from "../lib/route.js";
import { attempt, onSession, writeButton } from "../lib/session.js";
import { alarmFollower, alarmRow, recentAlarmTable } from "../widgets/alarms.js";
import { card, empty, facts, select, table } from "../widgets/blocks.js";
import { PROVIDERS, healthIcon } from "../widgets/state.js";

const TASKS = {
  defects: "Surface defects",
  holes: "Finding holes",
  rims: "Measuring rims",
  map: "Mapping the panel",
  edges: "Measuring edges",
};

const gigabytes = (bytes) => `${fixed(bytes / 1e9, 1)} GB`;

export function stationView({ before }, signal) {
  const alarms = html("fieldset", { class: "stack" });
  const [recent, health, about, models, audit] = [1, 2, 3, 4, 5].map(() =>
    html("div", { class: "stack" }),
  );
  const showAlarms = alarmFollower(alarms, (active) =>
    active.length ? active.map(alarmWithDetail) : empty("None"),
  );
  const showRecent = follower(recent, (answer) => recentAlarmTable(answer.alarms));
  const showHealth = follower(health, healthTable);
  const showAbout = follower(about, facts);
  const showModels = follower(models, modelTable);

  onOverview((overview, trouble) => {
    if (trouble) return;
    const { status } = overview;
    showAlarms(status.alarms);
    showHealth(status.components);
    showAbout(stationFacts(status));
    showModels({ versions: status.model_versions, swapped: status.swapped_models });
  }, signal);
  reloadOn(
    ({ status, last_ended_alarm }) =>
      [last_ended_alarm?.until, ...status.alarms.map((a) => a.since)].join(),
    () => get("alarms/recent").then(showRecent),
    signal,
  );
  onSession(async ({ role }) => {
    if (role !== "maintainer") return put(audit, empty("Sign in as a maintainer to read it."));
    put(audit, await get("audit", { before }).then(auditTable, (error) => empty(explain(error))));
  }, signal);

  recent.classList.add("recent-alarms");
  return html(
    "div",
    { class: "desk" },
    card("Alarms", alarms),
    card("Recent alarms", recent),
    html(
      "div",
      { class: "split" },
      html("div", { class: "stack" }, card("Components", health), card("Station", about)),
      card("Models", models, swapForm()),
    ),
    card("Audit log", audit),
  );
}

const alarmWithDetail = (alarm) => [
  alarmRow(alarm),
  alarm.detail &&
    html("details", { class: "quiet" }, html("summary", {}, "For maintenance"), alarm.detail),
];

const healthTable = (components) =>
  table(
    {
      Component: ([name]) => words(name),
      Health: ([, { health }]) =>
        html(
          "span",
          { class: `flag ${health}` },
          healthIcon(health),
          health === "ok" ? "OK" : words(health),
        ),
      Detail: ([, { detail }]) => sentence(detail),
    },
    Object.entries(components),
    { stacks: true },
  );

const stationFacts = ({ version, started_at, provider, calibration_version, disk }) => ({
  Software: version,
  Started: moment(started_at),
  Inference: PROVIDERS[provider] ?? provider,
  Calibration: calibration_version,
  Disk:
    disk &&
    `${gigabytes(disk.results_bytes)} of results, ${gigabytes(disk.images_bytes)} of images, ${gigabytes(disk.free_bytes)} free`,
});

function changed(what) {
  notify(what);
  pollNow();
  refresh();
}

async function rollBack(task, version) {
  const question = `${TASKS[task]}: ${version} is taken out, and the model before it comes back.`;
  if (!(await ask("Roll this model back?", html("p", {}, question), "Roll back"))) return;
  await send("POST", "models/rollback", { values: { task, version } });
  changed("Rolled back.");
}

const modelTable = ({ versions, swapped }) =>
  table(
    {
      Task: ([task]) => TASKS[task] ?? words(task),
      Version: ([, version]) => version,
      "": ([task, version]) =>
        swapped.includes(task) && writeButton("Roll back", () => rollBack(task, version)),
    },
    Object.entries(versions),
    { stacks: true },
  );

function swapForm() {
  const task = select({}, Object.entries(TASKS));
  const file = html("input", { type: "file", accept: ".onnx", required: true });
  const swap = html("button", { class: "primary" }, "Swap in");
  async function submit(event) {
    event.preventDefault();
    put(swap, "Checking…").disabled = true;
    await attempt(async () => {
      await send("PUT", `models/${task.value}`, { body: file.files[0] });
      changed("The new model is in use.");
    });
    put(swap, "Swap in").disabled = false;
  }
  return html(
    "form",
    { class: "filters", onsubmit: submit },
    html("label", {}, "Task", task),
    html("label", {}, "ONNX file", file),
    swap,
  );
}

function auditTable({ entries }) {
  if (!entries.length) return empty("No entries.");
  const columns = {
    Time: ({ at }) => html("time", {}, moment(at)),
    Who: ({ by }) => html("span", { class: "unbroken" }, by),
    What: ({ summary }) => summary,
  };
  const oldest = entries.at(-1).id;
  const older =
    oldest > 1 &&
    html("a", { class: "button", href: link("station", { before: oldest }) }, "Older");
  return [table(columns, entries, { stacks: true }), html("div", { class: "actions" }, older)];
}
