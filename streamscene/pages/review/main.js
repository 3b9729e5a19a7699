// The review page: it asks `listen` what is going on, and keeps the chosen view up to date. A hidden tab asks nothing.
//
// A view may have `load(state)` with `show(answer, state)` for what is stored, and `tick(state)` for what is live.

import { byId, setText } from "common/dom.js";
import { addressWith, go, wanted } from "review/address.js";
import { categories } from "review/categories.js";
import { controls } from "review/controls.js";
import { corrections } from "review/corrections.js";
import { counts } from "review/counts.js";
import { dayAfter, isDay } from "review/dates.js";
import { day } from "review/day.js";
import { showNow } from "review/now.js";
import { ask, commands } from "review/server.js";
import { updateOptions } from "review/updating.js";

const POLL_MS = 1000;
const REST = 20; // news is loaded only after so many times as long as the last load took, to spare a small machine
const VIEWS = new Map(Object.entries({ day, counts, categories, controls, corrections }));

let live = null; // the last answer on what is going on
let loaded = { place: "", news: -1, restUntil: 0 };
const turns = { poll: 0, load: 0 }; // an answer that a later question has overtaken is dropped
const troubles = { poll: "", load: "" };
let timer = 0;

/** What the address asks for, as far as there is such a thing, and what is going on. */
function state() {
  const asked = wanted();
  return {
    ...live,
    view: VIEWS.has(asked.view) ? asked.view : "day",
    stream: live.streams.find(({ name }) => name === asked.stream) ?? live.streams[0],
    day: isDay(asked.day) ? asked.day : live.today,
    effect: asked.effect,
  };
}

/** The answer, or null if it failed or was overtaken. */
async function attempt(kind, question) {
  const turn = ++turns[kind];
  let [answer, trouble] = [null, ""];
  try {
    answer = await question();
  } catch (error) {
    trouble = error.message;
  }
  if (turn !== turns[kind]) return null;
  troubles[kind] = trouble;
  setText(byId("trouble"), troubles.poll || troubles.load);
  document.body.classList.toggle("stale", Boolean(troubles.poll));
  return answer;
}

async function poll() {
  clearTimeout(timer);
  if (document.hidden) return;
  const answer = await attempt("poll", () => ask("now"));
  clearTimeout(timer);
  timer = setTimeout(poll, POLL_MS);
  if (!answer) return;
  live = answer;
  render();
}

function render() {
  if (!live) return;
  const now = state();
  const view = VIEWS.get(now.view);
  showNow(now);
  showChoices(now, view);
  view.tick?.(now);
  if (view.load) load(now, view);
}

function showChoices(now, view) {
  for (const link of document.querySelectorAll("nav a")) {
    link.href = addressWith({ view: link.dataset.view });
    link.ariaCurrent = link.dataset.view === now.view ? "page" : null;
    byId(link.dataset.view).hidden = link.dataset.view !== now.view;
  }
  updateOptions(byId("stream"), now.streams.map(({ name }) => [name, name]), now.stream.name);
  byId("stream").hidden = now.streams.length < 2 || Boolean(view.isOfAllStreams);
  byId("days").hidden = !view.daysPerStep;
  if (document.activeElement !== byId("date")) Object.assign(byId("date"), { value: now.day, max: now.today });
  byId("later").disabled = byId("today").disabled = now.day >= now.today;
}

async function load(now, view) {
  const place = JSON.stringify([now.view, now.stream.name, now.day, now.effect]);
  const news = now.stream.now.news;
  if (place === loaded.place && (news === loaded.news || performance.now() < loaded.restUntil)) return;
  const own = { place, news, restUntil: Infinity };
  loaded = own;
  const began = performance.now();
  const answer = await attempt("load", () => view.load(now));
  if (answer) {
    view.show(answer, now);
    view.tick?.(now);
  } else {
    own.news = -1; // try again
  }
  own.restUntil = performance.now() + REST * (performance.now() - began);
}

function goToDay(chosen) {
  go({ day: chosen >= live.today ? null : chosen }); // without a day, it moves on at midnight
}

function stepDays(direction) {
  const now = state();
  goToDay(dayAfter(now.day, direction * VIEWS.get(now.view).daysPerStep));
}

byId("stream").onchange = ({ target }) => go({ stream: target.value });
byId("date").onchange = ({ target }) => target.value && target.validity.valid && goToDay(target.value);
byId("earlier").onclick = () => stepDays(-1);
byId("later").onclick = () => stepDays(1);
byId("today").onclick = () => go({ day: null });
byId("find-effect").oninput = render;
commands.addEventListener("change", () => {
  loaded = { place: "" };
  poll();
});
addEventListener("hashchange", render);
document.addEventListener("visibilitychange", poll);
poll();
