// Polls the station's overview. Unlike a stream, polling needs no connection of its own (a browser
// allows six), and the station answers every page from one shared copy.

import { explain, get } from "./api.js";

const POLL_MS = 800;
const HIDDEN_POLL_MS = 10_000; // only the tab's title shows
const LOST_MS = 1400;
const GIVE_UP_MS = 4400;

const listeners = new Set();
let overview = null;
let trouble = null;
let polling = false;
let nextPoll = 0;
let watchdog = 0;

/** Calls `listener(overview, trouble)`; trouble is null, "lost" or "locked". */
export function onOverview(listener, signal) {
  listeners.add(listener);
  signal?.addEventListener("abort", () => listeners.delete(listener));
  if (overview || trouble) listener(overview, trouble);
}

/** Runs `load` again whenever `keyOf(overview)` changes, one at a time and until it succeeds. */
export function reloadOn(keyOf, load, signal) {
  let [loaded, loading] = [null, false];
  onOverview(async (now, problem) => {
    if (problem || loading || keyOf(now) === loaded) return;
    loading = true;
    loaded = await load().then(
      () => keyOf(now),
      (error) => void explain(error),
    );
    loading = false;
  }, signal);
}

/** A key for `reloadOn` that changes with the station's clock. */
export const every = (ms) => (now) => Math.floor(new Date(now.at) / ms);

function publish(problem) {
  trouble = problem;
  for (const listener of listeners) listener(overview, trouble);
}

function stopWaiting() {
  clearTimeout(watchdog);
  watchdog = 0;
}

export async function pollNow() {
  // Silence counts from a question, so time in which the tab asked nothing is no outage.
  watchdog ||= setTimeout(publish, LOST_MS, "lost");
  if (polling) return;
  polling = true;
  clearTimeout(nextPoll);
  const answer = await get("overview", {}, GIVE_UP_MS).catch((error) => error);
  polling = false;
  const failed = answer instanceof Error;
  nextPoll = setTimeout(pollNow, document.hidden && !failed ? HIDDEN_POLL_MS : POLL_MS);
  if (failed && answer.status !== 401) return;
  overview = failed ? null : answer;
  stopWaiting();
  publish(failed ? "locked" : null);
}

// A hidden tab may have been frozen in the middle of a question.
document.addEventListener("visibilitychange", () => {
  stopWaiting();
  pollNow();
});
pollNow();
