// A view's whole state is in the address, so it can be bookmarked and the back button works.

import { query } from "./api.js";

export const link = (view, parameters = {}) => `#/${view}${query(parameters)}`;

export const refresh = () => dispatchEvent(new Event("hashchange"));

export function go(view, parameters) {
  const target = link(view, parameters);
  if (location.hash === target) refresh();
  else location.hash = target;
}
