// Elements are only ever built here, so users' text always becomes a text node, never markup.

const STEADY_MS = 700;

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return put(element, children);
}

/** Replace an element's children. Lists are flattened; false, null and "" are left out. */
export function put(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** A function that redraws `element` only when its data differs, which keeps focus and taps. */
export function follower(element, draw) {
  let shown = null;
  const lists = () => [...element.querySelectorAll(".table, .problems")];
  return (data) => {
    const key = JSON.stringify(data);
    if (key === shown) return;
    shown = key;
    const scrolled = lists().map((list) => [list.scrollLeft, list.scrollTop]);
    put(element, draw(data));
    scrolled.forEach((place, index) => lists()[index]?.scrollTo(...place));
  };
}

/**
 * A function that disables a fieldset for a moment whenever `arrangement` changes. A button that
 * has just slid under a finger must not take the tap that was meant for another.
 */
export function steadier(fieldset) {
  let [shown, timer] = [null, 0];
  return (arrangement) => {
    if (arrangement === shown) return;
    shown = arrangement;
    fieldset.disabled = true;
    clearTimeout(timer);
    timer = setTimeout(() => (fieldset.disabled = false), STEADY_MS);
  };
}
