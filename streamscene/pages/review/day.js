// The day: its timeline, and its events from the latest back.

import { byId, isTyping, setText } from "common/dom.js";
import { counted, wallClock } from "common/format.js";
import { detailsOf, isScene, nameOf } from "common/items.js";
import { Timeline } from "common/timeline.js";
import { go } from "review/address.js";
import { play } from "review/clips.js";
import { effectWords, eventRow, offerNames } from "review/events.js";
import { ask } from "review/server.js";
import { updateOptions, updateRows } from "review/updating.js";

const PAGE_ROWS = 30;
const FIRST_VIEW_S = 600; // at least
const MARGIN = 0.05;
const BACKGROUND = ["speech", "music"];
const EVERYTHING = "*";

const timeline = new Timeline(byId("timeline"), (item) => {
  choose(item);
  if (item?.clip) play(item.clip);
});
let place = ""; // the stream and day that are shown
let items = [];
let clock;
let origin_unix = 0;
let chosen = null;
let filter = "";
let rowsShown = PAGE_ROWS;
let listed = null; // the keys of the events that have been let into the list

const keyOf = (item) => `${place} ${item.kind} ${isScene(item) ? "" : item.label} ${Math.round(item.start_s)}`;

export const day = {
  daysPerStep: 1,
  load: ({ stream, day }) => ask("day", { stream: stream.name, day }),

  show(answer, state) {
    const isSamePlace = place === `${state.stream.name} ${state.day}`;
    place = `${state.stream.name} ${state.day}`;
    origin_unix = answer.origin_unix;
    clock = wallClock(origin_unix, state.zone, answer.length_s);
    items = answer.items.map((item) => (item.kind === "effect" ? heard(item, state.stream.name) : item));
    offerNames(answer.taught);
    timeline.show({ length_s: answer.length_s, items, clock }, isSamePlace);
    if (!isSamePlace) lookAtWhatWasHeard(state);
    if (!isSamePlace || filter !== (state.effect ?? "")) [rowsShown, listed] = [PAGE_ROWS, null];
    filter = state.effect ?? "";
    choose(isSamePlace && chosen ? items.find((item) => keyOf(item) === keyOf(chosen)) : null);
    showEvents();
    setText(byId("events-note"), noteOn(state));
  },

  tick({ now_unix, day, today }) {
    timeline.setPlayhead(day === today ? now_unix - origin_unix : null, day === today);
  },
};

function heard(item, stream) {
  return { ...item, stream, effect: item.label, label: effectWords(item.label), time: clock.at(item.start_s) };
}

function lookAtWhatWasHeard({ day, today, now_unix }) {
  if (!items.length) return;
  const last_s = day === today ? now_unix - origin_unix : items.reduce((last, item) => Math.max(last, item.end_s), 0);
  const span_s = Math.max(FIRST_VIEW_S, last_s - items[0].start_s);
  timeline.look(items[0].start_s - MARGIN * span_s, (1 + 3 * MARGIN) * span_s);
}

function choose(item) {
  chosen = item ?? null;
  timeline.select(chosen);
  const isEvent = chosen?.kind === "effect";
  const words = chosen ? `${nameOf(chosen)} · ${detailsOf(chosen, clock)}` : "Tap a scene or an event for its details.";
  setText(byId("detail-text"), isEvent ? "" : words);
  updateRows(byId("chosen"), isEvent ? [chosen] : [], keyOf, eventRow);
}

function stepScene(direction) {
  const scenes = items.filter(isScene);
  const scene = direction > 0
    ? scenes.find((other) => other.start_s > (chosen?.start_s ?? -1))
    : scenes.findLast((other) => other.start_s < (chosen?.start_s ?? Infinity));
  if (!scene) return;
  choose(scene);
  timeline.goTo(scene.start_s);
}

function isListed({ effect }) {
  if (filter === EVERYTHING) return true;
  return filter ? effect === filter : !BACKGROUND.includes(effect);
}

/** New events wait while the user is in the list: a row that moved under a finger would get the wrong correction. */
function showEvents(letAllIn = false) {
  const events = items.filter((item) => item.kind === "effect").reverse();
  const effects = [...new Set([...events.map(({ effect }) => effect), filter])].filter((name) => name && name !== EVERYTHING);
  const options = effects.sort().map((effect) => [effect, effectWords(effect)]);
  updateOptions(byId("filter"), [["", "All but speech and music"], [EVERYTHING, "Everything"], ...options], filter);

  const wanted = events.filter(isListed);
  const isInUse = byId("events").matches(":hover, :focus-within") || byId("teach").open;
  if (letAllIn || !listed || !isInUse) listed = new Set(wanted.map(keyOf));
  const rows = wanted.filter((event) => listed.has(keyOf(event)));
  updateRows(byId("events"), rows.slice(0, rowsShown), keyOf, eventRow);
  byId("newer").hidden = rows.length === wanted.length;
  setText(byId("newer"), `Show ${wanted.length - rows.length} new`);
  byId("more").hidden = rows.length <= rowsShown;
  setText(byId("events-heading"), counted(wanted.length, "event"));
}

function noteOn({ stream }) {
  if (!items.length) return "Nothing was heard on this day.";
  return stream.controls.clips === null ? "No sound is stored. To play events, start listen with --clips DIR." : "";
}

byId("filter").onchange = ({ target }) => go({ effect: target.value });
byId("newer").onclick = () => showEvents(true);
byId("more").onclick = () => {
  const first = rowsShown;
  rowsShown += PAGE_ROWS;
  showEvents();
  byId("events").children[first]?.querySelector("button")?.focus();
};
byId("previous-scene").onclick = () => stepScene(-1);
byId("next-scene").onclick = () => stepScene(1);
addEventListener("keydown", (event) => {
  if (byId("day").hidden || isTyping(event)) return;
  if (event.key === "n") stepScene(1);
  if (event.key === "p") stepScene(-1);
  timeline.onKey(event.key);
});
