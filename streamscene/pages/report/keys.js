// The report's keyboard shortcuts.

import { isTyping } from "common/dom.js";

const SKIP_S = 5;

export function watchKeys({ toggle, step, skip, timeline }) {
  // Space presses a button that Tab has reached. On a row, or on a button that was just clicked, it still pauses.
  let clicked = null;
  addEventListener("pointerdown", (event) => { clicked = event.target.closest("button"); });
  const pressesButton = ({ target }) => target.matches("button:not(.row)") && target !== clicked;

  addEventListener("keyup", (event) => {
    if (event.key === " " && !isTyping(event) && !pressesButton(event)) event.preventDefault();
  });
  addEventListener("keydown", (event) => {
    if (event.key === "Tab") clicked = null;
    if (isTyping(event)) return;
    const action = {
      " ": pressesButton(event) ? null : toggle,
      n: () => step(1),
      p: () => step(-1),
      arrowright: () => skip(SKIP_S),
      arrowleft: () => skip(-SKIP_S),
    }[event.key.toLowerCase()];
    if (action) {
      event.preventDefault();
      action();
    }
    timeline.onKey(event.key);
  });
}
