// Words and numbers as the page shows them: a decimal point and a 24-hour clock, as in reasons.

const NONE = "–";
const two = (number) => String(number).padStart(2, "0");

export const count = (number) => number.toLocaleString("en").replaceAll(",", "\u202f");

export function fixed(number, digits = 2) {
  if (number == null) return NONE;
  const text = Math.abs(number).toFixed(digits);
  return number < 0 && Number(text) > 0 ? `−${text}` : text;
}

export const signed = (number, digits = 2) =>
  (Number(number?.toFixed(digits)) > 0 ? "+" : "") + fixed(number, digits);

/** A nominal size, without trailing zeros. */
export const nominal = (number) => (number == null ? NONE : String(Number(number.toFixed(2))));

/** Rounded down, so that one reject in thousands never reads as 100. */
export const percent = (share) =>
  fixed(share == null ? null : Math.floor(share * 1000 + 1e-9) / 10, 1);

export function minute(time) {
  const date = new Date(time);
  return `${two(date.getHours())}:${two(date.getMinutes())}`;
}

export const clock = (time) => `${minute(time)}:${two(new Date(time).getSeconds())}`;

export function day(time) {
  const date = new Date(time);
  return `${date.getFullYear()}-${two(date.getMonth() + 1)}-${two(date.getDate())}`;
}

export const moment = (time) => `${day(time)} ${clock(time)}`;

export function ago(time, now) {
  const minutes = Math.floor((new Date(now) - new Date(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 120) return `${minutes} min ago`;
  return minutes < 2880 ? `${Math.floor(minutes / 60)} h ago` : `on ${day(time)}`;
}

export function duration(ms) {
  if (ms < 9950) return `${fixed(ms / 1000, 1)} s`;
  if (ms < 120_000) return `${Math.round(ms / 1000)} s`;
  return ms < 7_200_000 ? `${Math.round(ms / 60_000)} min` : `${Math.round(ms / 3_600_000)} h`;
}

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** A reason for the operator. In the first release's records, it may quote an exception. */
export const reasonText = ({ code, message }) =>
  code === "internal_error" && /^\w+: /.test(message)
    ? "The software failed on this panel"
    : sentence(message);

/** A label's separators are control characters, shown by their symbols. */
export const legible = (label) =>
  label?.replace(/[\0-\x1f]/g, (each) => String.fromCharCode(0x2400 + each.charCodeAt(0)));

/** A code such as `missing_hole`, for people. */
export const words = (code) => (code === "plc" ? "PLC" : sentence(code.replaceAll("_", " ")));
