// The operator's opinion of a verdict. A note is a draft in this tab until the station has it.

import { get, send } from "../lib/api.js";
import { ask } from "../lib/dialog.js";
import { html, put } from "../lib/dom.js";
import { count, moment } from "../lib/format.js";
import { attempt, userName } from "../lib/session.js";
import { MARKS, card } from "./blocks.js";

const MOST_CHARACTERS = 1000;

export function reviewCard({ summary, review }) {
  const path = `panels/${summary.id}`;
  const draftKey = `note ${summary.id} ${summary.at}`;
  const draft = JSON.parse(sessionStorage.getItem(draftKey));
  const passed = summary.verdict === "pass";
  const question = passed
    ? "A faulty panel that passed is an escape."
    : "A good panel that was rejected is a false reject.";

  const button = (label, write) => html("button", { onclick: () => inTurn(write) }, label);
  const marks = ["right", passed ? "escape" : "false_reject"].map((mark) => [
    mark,
    button(MARKS[mark], () => store(mark)),
  ]);
  const save = button("Save note", saveNote);
  const withdraw = button("Withdraw", takeBack);
  const note = html("textarea", { rows: 3, oninput: show, onchange: saveOwnNote });
  const [opinion, state] = [html("p"), html("p", { "aria-live": "polite" })];
  const excess = () => [...note.value].length - MOST_CHARACTERS;
  const isUnsaved = () => note.value !== (review?.note ?? "");
  const replaces = () => review?.at ?? "none";
  let writing = Promise.resolve();

  /** One write after another, since each must name the review that the last one left. */
  function inTurn(write) {
    writing = writing.then(() => attempt(() => write().catch(catchUp))).then(show);
  }

  async function catchUp(error) {
    if (error.status === 409) {
      ({ review } = await get(path));
      keepTheirNote();
    }
    throw error;
  }

  function keepTheirNote() {
    if (!review?.note || note.value.includes(review.note)) return;
    note.value = `${review.by}: ${review.note}\n${note.value}`.trim();
  }

  const mayDropTheirNote = (kept) =>
    review.by === userName() ||
    kept.includes(review.note) ||
    ask(`Remove the note by ${review.by}?`, html("p", {}, review.note), "Remove it");

  async function store(mark) {
    if (review?.mark === mark && !isUnsaved()) return;
    if (review && !(await mayDropTheirNote(note.value))) return;
    const body = { mark, note: note.value, replaces: replaces() };
    review = await send("PUT", `${path}/review`, { body });
  }

  async function saveNote() {
    if (review) await store(review.mark);
  }

  function saveOwnNote() {
    if (review && review.by === userName() && excess() <= 0) inTurn(saveNote);
  }

  async function takeBack() {
    if (!review || !(await mayDropTheirNote(""))) return;
    await send("DELETE", `${path}/review`, { values: { replaces: replaces() } });
    if (!isUnsaved()) note.value = "";
    review = null;
  }

  function noteState() {
    if (excess() > 0) return `Too long by ${count(excess())}; a note holds 1,000 characters.`;
    if (!isUnsaved()) return null;
    return review ? "The note is not saved yet." : "Choose a mark to save the note.";
  }

  function show() {
    const unsaved = JSON.stringify({ text: note.value, replaces: replaces() });
    if (isUnsaved()) sessionStorage.setItem(draftKey, unsaved);
    else sessionStorage.removeItem(draftKey);
    put(
      opinion,
      review
        ? [html("strong", {}, MARKS[review.mark]), `, by ${review.by} at ${moment(review.at)}`]
        : html("span", { class: "quiet" }, `${question} Reviewed images are kept for training.`),
    );
    put(state, noteState()).className = excess() > 0 ? "problem" : "unsaved";
    for (const [mark, each] of marks) {
      each.ariaPressed = String(review?.mark === mark);
      each.disabled = excess() > 0;
    }
    save.disabled = excess() > 0 || !isUnsaved();
    save.hidden = withdraw.hidden = !review;
  }

  note.value = draft?.text ?? review?.note ?? "";
  if (draft && draft.replaces !== replaces()) keepTheirNote();
  show();
  const buttons = [marks.map(([, each]) => each), save, withdraw];
  return card(
    "Review",
    opinion,
    html("label", {}, "Note", note),
    html("div", { class: "actions" }, buttons),
    state,
  );
}
