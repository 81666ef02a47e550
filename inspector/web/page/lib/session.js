import { get, send } from "./api.js";
import { html, put } from "./dom.js";

const NOTICE_MS = 8000;

let session = { name: null, role: null, has_accounts: false };
let listener = () => {};
let noticeTimer = 0;

export const role = () => session.role;

export function onSession(callback) {
  listener = callback;
}

export async function loadSession() {
  session = await get("session");
  listener(session);
}

export const signOut = () =>
  send("DELETE", "session").then(loadSession, (error) => notify(error.message));

export function notify(text) {
  const notice = put(document.querySelector("#notice"), text);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => put(notice), NOTICE_MS);
}

/** Asks for a name and a password. Resolves to whether someone signed in. */
export function signIn() {
  const problem = html("p", { class: "problem", role: "alert" });
  const field = (label, attributes) =>
    html("label", {}, label, html("input", { required: true, ...attributes }));
  const dialog = html(
    "dialog",
    {},
    html(
      "form",
      { onsubmit: submit },
      html("h2", {}, "Sign in"),
      field("Name", { name: "name", autocomplete: "username", autocapitalize: "none" }),
      field("Password", { name: "password", type: "password", autocomplete: "current-password" }),
      problem,
      html(
        "div",
        { class: "actions" },
        html("button", { class: "primary" }, "Sign in"),
        html("button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
      ),
    ),
  );

  async function submit(event) {
    event.preventDefault();
    try {
      await send("POST", "session", Object.fromEntries(new FormData(event.target)));
      await loadSession();
      dialog.close("signed in");
    } catch (error) {
      put(problem, error.message);
    }
  }

  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(Boolean(dialog.returnValue));
    });
  });
}

/** Runs a write, after a sign-in if it needs one. Resolves to whether it was done. */
export async function attempt(write) {
  try {
    await loadSession();
    if (session.has_accounts && !session.name && !(await signIn())) return false;
    await write();
    return true;
  } catch (error) {
    notify(error.message);
    return false;
  }
}
