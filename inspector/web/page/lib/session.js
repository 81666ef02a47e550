import { explain, get, send } from "./api.js";
import { ask, notify } from "./dialog.js";
import { html, put } from "./dom.js";

const listeners = new Set();
let session = { name: null, role: null, has_accounts: false };

export const userName = () => session.name;

/** Calls `listener(session)` now, and whenever someone signs in or a sign-in ends. */
export function onSession(listener, signal) {
  listeners.add(listener);
  signal?.addEventListener("abort", () => listeners.delete(listener));
  listener(session);
}

export async function loadSession() {
  const now = await get("session");
  if (JSON.stringify(now) === JSON.stringify(session)) return;
  session = now;
  for (const listener of listeners) listener(session);
}

export const signOut = () =>
  send("DELETE", "session")
    .then(loadSession)
    .catch((error) => notify(explain(error)));

/** Asks for a name and a password. Resolves to whether someone signed in. */
export function signIn() {
  const problem = html("p", { class: "problem", role: "alert" });
  const field = (label, attributes) =>
    html("label", {}, label, html("input", { required: true, ...attributes }));
  const fields = [
    field("Name", { name: "name", autocomplete: "username", autocapitalize: "none" }),
    field("Password", { name: "password", type: "password", autocomplete: "current-password" }),
  ];
  return ask("Sign in", [fields, problem], "Sign in", async (form) => {
    try {
      await send("POST", "session", { body: Object.fromEntries(new FormData(form)) });
      await loadSession();
      return true;
    } catch (error) {
      put(problem, explain(error));
      return false;
    }
  });
}

/** Runs a write, after a sign-in if it needs one, and says why if it fails. */
export async function attempt(write) {
  try {
    await loadSession();
    if (session.name || !session.has_accounts || (await signIn())) await write();
  } catch (error) {
    notify(explain(error));
  }
}

/** A button that attempts a write, and takes no second press meanwhile. */
export function writeButton(label, write, attributes = {}) {
  async function press() {
    button.disabled = true;
    await attempt(write);
    button.disabled = false;
  }
  const button = html("button", { type: "button", onclick: press, ...attributes }, label);
  return button;
}
