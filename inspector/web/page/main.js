import { explain } from "./lib/api.js";
import { follower, html, put } from "./lib/dom.js";
import { every, onOverview, pollNow, reloadOn } from "./lib/feed.js";
import { clock } from "./lib/format.js";
import { refresh } from "./lib/route.js";
import { loadSession, onSession, signIn, signOut } from "./lib/session.js";
import { driftView } from "./views/drift.js";
import { historyView } from "./views/history.js";
import { lineView } from "./views/line.js";
import { panelView } from "./views/panel.js";
import { partsView } from "./views/parts.js";
import { stationView } from "./views/station.js";
import { icon } from "./widgets/icons.js";
import { stateBand, stateOf } from "./widgets/state.js";

const SESSION_CHECK_MS = 3000;
const VIEWS = {
  "": lineView,
  history: historyView,
  panel: panelView,
  drift: driftView,
  parts: partsView,
  station: stationView,
};
/** By a failed request's status: whether an overview shows that its cause is over. */
const RECOVERIES = { 0: () => true, 503: ({ production }) => production };

const find = (selector) => document.querySelector(selector);
let leaving = new AbortController();
let mayShowAgain = null;

/** A view takes the address's parameters and a signal that fires when it is left. */
async function showView() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [, name = "", search] = location.hash.match(/^#\/(\w*)(\?.*)?/) ?? [];
  const view = Object.hasOwn(VIEWS, name) ? VIEWS[name] : lineView;
  let content;
  mayShowAgain = null;
  try {
    content = await view(Object.fromEntries(new URLSearchParams(search)), signal);
  } catch (error) {
    if (!signal.aborted) mayShowAgain = RECOVERIES[error.status];
    content = html("p", { class: "card empty" }, `This cannot be shown. ${explain(error)}`);
  }
  if (signal.aborted) return;
  if (find("main").dataset.name !== name) scrollTo(0, 0);
  put(find("main"), content).dataset.name = name;
  document.body.classList.toggle("wall", view === lineView);
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#/${name === "panel" ? "history" : name}` ? "page" : null;
  }
}

const showState = stateBand(find("#state"));
const showAlarmCount = follower(
  find("#alarm-count"),
  (count) => count > 0 && [icon("warning"), count],
);
let version = null;

onOverview((overview, trouble) => {
  const state = stateOf(overview, trouble);
  showState(state);
  showAlarmCount(state.alarms.length);
  document.body.classList.toggle("stale", Boolean(trouble));
  document.title = `${state.title} · ${overview?.status.name ?? "Panel inspection"}`;
  if (trouble) return;
  if (mayShowAgain?.(overview)) showView();
  put(find("#name"), overview.status.name);
  put(find("#clock"), clock(overview.at));
  // A wall screen is never reloaded by hand, so it follows an upgrade itself.
  if (version && version !== overview.status.version) location.reload();
  version = overview.status.version;
});

onSession(({ name, has_accounts }) => {
  put(
    find("#account"),
    name && [
      html("span", {}, name),
      html("button", { onclick: () => signOut().then(restart) }, "Sign out"),
    ],
    !name && has_accounts && html("button", { onclick: () => signIn().then(restart) }, "Sign in"),
  );
});

// A sign-in can end without this page: in another tab, by its age, or with a restart.
reloadOn(every(SESSION_CHECK_MS), loadSession);
onOverview((_, trouble) => trouble === "locked" && loadSession().catch(explain));

function restart() {
  pollNow();
  refresh();
}

addEventListener("hashchange", showView);
loadSession().then(showView, showView);
