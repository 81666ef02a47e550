// Polls the station's overview. Unlike a stream, polling needs no connection of its own (a browser
// allows six), and the station answers every page from one shared copy.

import { get } from "./api.js";

const POLL_MS = 800;
const LOST_MS = 2200;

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

function publish(problem) {
  trouble = problem;
  for (const listener of listeners) listener(overview, trouble);
}

function expectAnswer() {
  clearTimeout(watchdog);
  watchdog = setTimeout(publish, LOST_MS, "lost");
}

export async function pollNow() {
  if (polling) return;
  polling = true;
  clearTimeout(nextPoll);
  const answer = await get("overview", {}, 2 * LOST_MS).catch((error) => error);
  polling = false;
  nextPoll = setTimeout(() => document.hidden || pollNow(), POLL_MS);
  const failed = answer instanceof Error;
  if (failed && answer.status !== 401) return;
  overview = failed ? null : answer;
  expectAnswer();
  publish(failed ? "locked" : null);
}

document.addEventListener("visibilitychange", pollNow);
expectAnswer();
pollNow();
