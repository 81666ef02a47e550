// Zoom and pan for a scan figure: wheel, drag, pinch and buttons.

import { html } from "../lib/dom.js";

const SMALLEST_VIEW_MM = 4;

const middle = ({ x, y, width, height }) => ({ x: x + width / 2, y: y + height / 2 });

/** Makes the figure zoomable and returns its buttons. */
export function zoomControls({ element, show, view }, whole) {
  const pointers = new Map();
  const pointAt = ({ clientX, clientY }) =>
    new DOMPoint(clientX, clientY).matrixTransform(element.getScreenCTM().inverse());

  function zoom(factor, pivot = middle(view())) {
    const { x, y, width, height } = view();
    const widest = Math.max(whole.width / width, whole.height / height);
    const scale = Math.min(Math.max(factor, SMALLEST_VIEW_MM / Math.max(width, height)), widest);
    show({
      x: pivot.x + (x - pivot.x) * scale,
      y: pivot.y + (y - pivot.y) * scale,
      width: width * scale,
      height: height * scale,
    });
  }

  function move(event) {
    const last = pointers.get(event.pointerId);
    if (!last) return;
    const other = [...pointers.values()].find((pointer) => pointer !== last);
    pointers.set(event.pointerId, event);
    if (other) {
      const apart = (from) =>
        Math.hypot(from.clientX - other.clientX, from.clientY - other.clientY) || 1;
      zoom(apart(last) / apart(event), pointAt(other));
    } else {
      const [from, to, box] = [pointAt(last), pointAt(event), view()];
      show({ ...box, x: box.x + from.x - to.x, y: box.y + from.y - to.y });
    }
  }

  element.classList.add("zoomable");
  element.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoom(Math.exp(event.deltaY / 400), pointAt(event));
  });
  element.addEventListener("pointerdown", (event) => {
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
  });
  element.addEventListener("pointermove", move);
  element.addEventListener("lostpointercapture", (event) => pointers.delete(event.pointerId));
  element.addEventListener("dblclick", (event) => zoom(1 / 3, pointAt(event)));
  return [
    html("button", { "aria-label": "Zoom in", onclick: () => zoom(1 / 2) }, "+"),
    html("button", { "aria-label": "Zoom out", onclick: () => zoom(2) }, "−"),
    html("button", { onclick: () => show(whole) }, "Whole panel"),
  ];
}
