// Turns a mouse, fingers, a wheel and a trackpad into taps, pans and zooms. Positions are the window's, in pixels.

import { isSecondClick } from "common/dom.js";
import { clamp } from "common/format.js";

const TAP_SLACK_PX = { mouse: 4, pen: 6, touch: 10 };
const WHEEL_UNIT_PX = [1, 16, 400]; // by a wheel event's deltaMode: pixels, lines, pages
const ZOOM_PER_PX = 0.002; // a trackpad sends many small steps and a wheel few large ones, so distance counts
const PINCH_GAIN = 5; // a trackpad's pinch arrives as a wheel with Ctrl, in much smaller steps
const LARGEST_STEP = 0.3; // of the zoom's logarithm, for one event

/** `zoom(factor, x)` says whether the view changed; if not, the wheel is left to scroll the page. */
export function watchGestures(element, { surface, tap, hover, pan, zoom }) {
  const pointers = new Map(); // those that are down, and where each was last
  let dragging = false;

  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || !event.target.closest(surface)) return;
    if (event.isPrimary) pointers.clear();
    pointers.set(event.pointerId, event.clientX);
    dragging = pointers.size > 1;
    hover(null);
  });

  element.addEventListener("pointermove", (event) => {
    const last = pointers.get(event.pointerId);
    if (last === undefined) {
      if (event.pointerType === "mouse") hover(event);
      return;
    }
    if (!dragging && Math.abs(event.clientX - last) <= TAP_SLACK_PX[event.pointerType]) return;
    dragging = true;
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event.clientX);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (other === undefined) pan(event.clientX - last);
    else zoom(spread(last, other) / spread(event.clientX, other), other);
  });

  for (const type of ["pointerup", "pointercancel"]) {
    window.addEventListener(type, (event) => pointers.delete(event.pointerId));
  }
  element.addEventListener("pointerleave", () => hover(null));
  element.addEventListener("click", (event) => {
    if (!dragging && !isSecondClick(event) && event.target.closest(surface)) tap(event);
  });

  element.addEventListener("wheel", (event) => {
    if (!event.target.closest(surface)) return;
    const unit = WHEEL_UNIT_PX[event.deltaMode];
    const across = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
    if (Math.abs(across) >= Math.abs(event.deltaY)) {
      event.preventDefault();
      pan(-across * unit);
      return;
    }
    const step = event.deltaY * unit * ZOOM_PER_PX * (event.ctrlKey ? PINCH_GAIN : 1);
    const changed = zoom(Math.exp(clamp(step, -LARGEST_STEP, LARGEST_STEP)), event.clientX);
    if (changed || event.ctrlKey) event.preventDefault();
  }, { passive: false });
}

/** Fingers above one another would otherwise zoom without bound. */
const spread = (x, other) => Math.max(30, Math.abs(x - other));
