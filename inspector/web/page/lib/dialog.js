// What lies over the page: dialogs, and a passing notice.

import { html, put, steadier } from "./dom.js";

const NOTICE_MS = 8000;

let noticeTimer = 0;

export function notify(text) {
  const notice = put(document.querySelector("#notice"), text);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => put(notice), NOTICE_MS);
}

/** Resolves to whether the person agreed. It stays open while `accept(form)` gives false. */
export function ask(title, content, agree, accept = () => true) {
  const buttons = html(
    "fieldset",
    { class: "actions" },
    html("button", { class: "primary" }, agree),
    html("button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
  );
  async function submit(event) {
    event.preventDefault();
    if (await accept(event.target)) dialog.close("agreed");
  }
  const form = html("form", { onsubmit: submit }, html("h2", {}, title), content, buttons);
  const dialog = html("dialog", {}, form);
  // A form has to be filled in first, but a plain question could be answered by a stray tap.
  if (!form.querySelector("input")) steadier(buttons)(title);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(Boolean(dialog.returnValue));
    });
  });
}
