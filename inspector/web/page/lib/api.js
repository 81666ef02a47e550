class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** A query string without the empty values. */
export function query(values) {
  const given = Object.entries(values).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

export const url = (path, values = {}) => `api/v1/${path}${query(values)}`;

async function request(address, options) {
  const response = await fetch(address, options);
  if (response.ok) return response.status === 204 ? null : response.json();
  const { detail } = await response.json().catch(() => ({ detail: response.statusText }));
  const message = Array.isArray(detail)
    ? detail.map((problem) => `${problem.loc.at(-1)}: ${problem.msg}`).join("; ")
    : detail;
  throw new ApiError(response.status, message);
}

export const get = (path, values, timeoutMs = 15_000) =>
  request(url(path, values), { signal: AbortSignal.timeout(timeoutMs) });

/** Writes `body`: a file as it is, anything else as JSON. */
export function send(method, path, body) {
  const isFile = body instanceof Blob;
  return request(url(path), {
    method,
    headers: { "Content-Type": isFile ? "application/octet-stream" : "application/json" },
    body: isFile ? body : JSON.stringify(body),
  });
}
