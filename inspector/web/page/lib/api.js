import { sentence, words } from "./format.js";

const NO_ANSWER = "The station does not answer. Check its power and the network.";
const NO_REASON = "The station could not do that. Its log says why.";

/** A request that failed, in words for the operator. Without an answer, `status` is 0. */
class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** What to tell the operator of any error. The page's own go to the console. */
export function explain(error) {
  if (error instanceof ApiError) return error.message;
  reportError(error);
  return "The page has met a fault of its own. Load it again.";
}

/** A query string without the empty values. */
export function query(values) {
  const given = Object.entries(values).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

export const url = (path, values = {}) => `api/v1/${path}${query(values)}`;

function refusal(detail) {
  if (typeof detail === "string") return sentence(detail.replace(/^(id|code|name): /, ""));
  if (!Array.isArray(detail)) return NO_REASON;
  const line = ({ loc, msg }) => `${words(`${loc.at(-1)}`)}: ${msg.replace("Value error, ", "")}`;
  return detail.map(line).join("; ");
}

async function request(address, options) {
  const unanswered = () => Promise.reject(new ApiError(0, NO_ANSWER));
  const response = await fetch(address, options).catch(unanswered);
  if (response.ok) return response.status === 204 ? null : response.json().catch(unanswered);
  const body = await response.json().catch(() => null);
  throw new ApiError(response.status, refusal(body?.detail));
}

export const get = (path, values, timeoutMs = 15_000) =>
  request(url(path, values), { signal: AbortSignal.timeout(timeoutMs) });

/** Writes `body`: a file as it is, anything else as JSON. `values` make the query. */
export function send(method, path, { body, values } = {}) {
  const isFile = body instanceof Blob;
  return request(url(path, values), {
    method,
    headers: { "Content-Type": isFile ? "application/octet-stream" : "application/json" },
    body: isFile ? body : JSON.stringify(body),
  });
}
