// The operator's opinion of a verdict.

import { send } from "../lib/api.js";
import { html } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { refresh } from "../lib/route.js";
import { attempt } from "../lib/session.js";
import { MARKS, card } from "./blocks.js";

export function reviewCard({ summary, review }) {
  const note = html("textarea", { maxlength: 1000, rows: 2 }, review?.note);
  const write = async (method, body) =>
    (await attempt(() => send(method, `panels/${summary.id}/review`, body))) && refresh();
  const button = (mark) =>
    html(
      "button",
      {
        "aria-pressed": String(review?.mark === mark),
        onclick: () => write("PUT", { mark, note: note.value }),
      },
      MARKS[mark],
    );
  const passed = summary.verdict === "pass";
  const question = passed
    ? "A faulty panel that passed is an escape."
    : "A good panel that was rejected is a false reject.";
  return card(
    "Review",
    review
      ? html(
          "p",
          {},
          html("strong", {}, MARKS[review.mark]),
          `, by ${review.by} at ${moment(review.at)}`,
        )
      : html("p", { class: "quiet" }, `${question} Reviewed images are kept for training.`),
    html("label", {}, "Note", note),
    html(
      "div",
      { class: "actions" },
      button("right"),
      button(passed ? "escape" : "false_reject"),
      review && html("button", { onclick: () => write("DELETE") }, "Withdraw"),
    ),
  );
}
