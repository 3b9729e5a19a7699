// A card for each stream: what is sounding now, in which scene, and a button to pause it.

import { byId, make } from "common/dom.js";
import { badge } from "common/items.js";
import { send } from "review/server.js";
import { updateRows } from "review/updating.js";

const MOST_CARDS = 4; // with more streams, only the chosen one has a card

export function showNow({ streams, stream }) {
  const shown = streams.length > MOST_CARDS ? [stream] : streams;
  updateRows(byId("now"), shown.map(cardOf), (card) => card.name, render);
}

/** Only what the card shows, so that it is made anew only when that changes. */
function cardOf({ name, now, controls }) {
  const isHeard = now.online && controls.listening;
  const chips = [
    ...now.sounding.map(({ effect, muted }) => (muted ? ["faint", `${effect} (muted)`] : ["plain", effect])),
    ...now.airing.map((clip) => ["plain", clip]),
    ...now.faults.map((fault) => ["fault", fault]),
  ];
  if (!chips.length && now.activity) chips.push(["faint", "some sound"]);
  return {
    name,
    isHeard,
    state: stateOf(now, controls),
    isPaused: controls.paused,
    chips: isHeard ? chips : [],
    category: now.scene?.category,
    scene: isHeard ? [now.scene?.category_name ?? "a new scene", now.title].filter(Boolean).join(" · ") : "",
  };
}

function stateOf(now, controls) {
  if (controls.paused) return "paused";
  if (!controls.in_hours) return "outside its hours";
  if (!now.online) return now.reason;
  return controls.muted ? "muted" : "listening";
}

function render({ name, isHeard, state, isPaused, chips, category, scene }) {
  const verb = isPaused ? "Resume" : "Pause";
  const onclick = () => send("set_listening", { stream: name, on: isPaused });
  const nothing = make("span.soft", {}, isHeard ? "Nothing is sounding" : `Not listening: ${state}`);
  return make("li.card", {},
    make("div.top", {},
      make("h2", {}, name),
      make(isHeard ? "span.state.good" : "span.state.bad", { title: state }, state),
      make("button", { onclick, "aria-label": `${verb} ${name}` }, verb)),
    make("p.sounding", {}, chips.length ? chips.map(([style, words]) => make(`span.chip.${style}`, {}, words)) : nothing),
    make("p.scene.soft", {}, isHeard && category ? badge(category) : null, scene || "\u00a0"));
}
