// An event's row, with its one-tap corrections.

import { byId, isSecondClick, make } from "common/dom.js";
import { duration, lengthOf } from "common/format.js";
import { factsOf } from "common/items.js";
import { picture } from "review/clips.js";
import { send } from "review/server.js";

export const UNKNOWN_SOUND = "unknown sound";
export const effectWords = (effect) => (effect === "activity" ? UNKNOWN_SOUND : effect);

let taughtNames = [];

export function offerNames(names) {
  taughtNames = names;
}

/** A correction changes the buttons under the pointer, so a double click must count once. */
export function actionButton(text, what, action) {
  const onclick = (event) => {
    if (!isSecondClick(event)) action();
  };
  return make("button", { onclick, "aria-label": `${text}: ${what}` }, text);
}

/** `event` is a `Heard` of day.py, with its `stream`, its `effect` and its `time` in words. */
export function eventRow(event) {
  const { stream, effect, start_unix, label, number, said } = event;
  const what = `${label} at ${event.time}`;
  const target = { stream, effect, start_unix };
  const actions = [];
  if (said) {
    actions.push(make("span.said", {}, `✓ ${said}`), actionButton("Undo", what, () => send("undo", { event: number })));
  } else if (number && label !== UNKNOWN_SOUND) {
    actions.push(
      actionButton(`Not ${label}`, what, () => send("mark_wrong", target)),
      actionButton("Right", what, () => send("mark_right", target)));
  }
  if (number) actions.push(actionButton("This is…", what, () => askForName(target)));
  const facts = [event.time, lengthOf(event) > 0 && duration(lengthOf(event)), factsOf(event)];
  return make(event.is_wrong ? "li.wrong" : "li", {},
    picture({ ...event, version: event.end_s }, what),
    make("div.words", {}, make("b", {}, label), make("span.soft", {}, facts.filter(Boolean).join(" · "))),
    actions.length > 0 && make("div.actions", {}, actions));
}

function askForName(target) {
  function teach(name) {
    byId("teach").close();
    send("teach", { ...target, name });
  }
  byId("taught").replaceChildren(...taughtNames.map((name) => make("button", { onclick: () => teach(name) }, name)));
  byId("teach-form").reset();
  byId("teach-form").onsubmit = (event) => {
    event.preventDefault();
    teach(byId("teach-name").value);
  };
  byId("teach-cancel").onclick = () => byId("teach").close();
  byId("teach").showModal();
}
