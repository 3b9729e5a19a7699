// The report: which recording is shown, what is picked in it, and keeping every part in step with the player.

import { byId, setText } from "common/dom.js";
import { ELAPSED_CLOCK, clamp, counted, duration, elapsed, wallClock } from "common/format.js";
import { detailsOf, isScene, nameOf } from "common/items.js";
import { Timeline } from "common/timeline.js";
import { showArchive } from "report/archive.js";
import { watchKeys } from "report/keys.js";
import { ItemList } from "report/list.js";
import { showMixes } from "report/mixes.js";
import { Player } from "report/player.js";
import { Sound } from "report/sound.js";
import { showTotals } from "report/totals.js";

const LINGER_S = 2; // a short event stays picked for this long after its end, so that it can be read
const JUST_PICKED_S = 4; // until then next and previous go from the picked row, and afterwards from the playhead
const SEEK_SLACK_S = 0.15;

const { recordings, groups, zone } = JSON.parse(byId("data").textContent);
for (const recording of recordings) {
  const isDated = recording.origin_unix !== null;
  recording.clock = isDated ? wallClock(recording.origin_unix, zone, recording.length_s) : ELAPSED_CLOCK;
  recording.shortName = recording.name.split(/[\\/]/).at(-1);
}

let shown = null;
let scenes = [];
let picked = null;
let frame = 0;

const player = new Player(byId("audio"), update);
const sound = new Sound(player);
const timeline = new Timeline(byId("timeline"), (item, at_s) => pick(item, item?.start_s ?? at_s));
const list = new ItemList((item) => pick(item));
const archive = showArchive(recordings, goTo);
const mixes = showMixes(recordings, groups, (recording, scene, row) => {
  goTo(recording, row);
  pick(scene, scene.typical_s ?? scene.start_s);
});

function show(recording) {
  byId("choice").selectedIndex = recordings.indexOf(recording);
  if (recording === shown) return;
  shown = recording;
  scenes = recording.items.filter(isScene);
  picked = null;
  const { name, clock, length_s, items } = recording;
  document.title = byId("name").textContent = name;
  const summary = [
    clock.date && `${clock.date(0)}, ${clock.tick(0, 1)} ${zone ?? ""}`,
    duration(length_s),
    counted(scenes.length, "scene"),
    counted(items.length - scenes.length, "event"),
  ];
  byId("summary").textContent = summary.filter(Boolean).join(" · ");
  timeline.show({ length_s, items, clock, levels: Uint8Array.from(atob(recording.levels_db), (c) => c.charCodeAt(0)) });
  list.show(items, clock);
  showTotals(recording, clock, { play: pick, listAirings });
  archive.light(recording, !byId("recordings").matches(":hover"));
  sound.open(recording);
}

/** Shows a recording as a step that Back undoes. The row that asked for it stays under the pointer. */
function goTo(recording, row) {
  if (recording === shown) return;
  const top = row.getBoundingClientRect().top;
  history.pushState(null, "", `#${recordings.indexOf(recording) + 1}`);
  show(recording);
  scrollBy(0, row.getBoundingClientRect().top - top);
  byId("announcement").textContent = `Showing ${recording.name}`;
}

function showByAddress() {
  show(recordings[Number(location.hash.slice(1)) - 1] ?? recordings[0]);
}

function pick(item, at_s = item.start_s) {
  picked = item;
  timeline.select(item);
  timeline.goTo(at_s);
  player.seek(at_s, sound.usable);
}

function listAirings(item) {
  list.showOnly(item);
  pick(item);
}

function step(direction) {
  const isJustPicked = picked && player.at_s < picked.start_s + JUST_PICKED_S;
  const item = list.neighbour(isJustPicked ? picked : null, player.at_s, direction);
  if (!item) return;
  pick(item);
  byId("announcement").textContent = `${nameOf(item)}, ${shown.clock.at(item.start_s)}`;
}

function skip(seconds) {
  const at_s = clamp(player.at_s + seconds, 0, shown.length_s);
  timeline.goTo(at_s);
  player.seek(at_s, player.playing);
}

function toggle() {
  if (sound.usable) player.toggle();
}

function update() {
  const at_s = player.at_s;
  if (picked && (at_s < picked.start_s - SEEK_SLACK_S || at_s > picked.end_s + LINGER_S)) {
    picked = null;
    timeline.select(null);
  }
  const scene = picked && isScene(picked) && at_s < picked.end_s
    ? picked
    : scenes.findLast((other) => other.start_s <= at_s);
  const current = picked && !isScene(picked) ? picked : scene;
  list.follow(current, scene, at_s, current === picked || !byId("list").matches(":hover"));
  mixes.light(scene ?? null, false);
  setText(byId("now-name"), current ? nameOf(current) : "");
  setText(byId("now-details"), current ? detailsOf(current, shown.clock) : "");
  setText(byId("position"), `${elapsed(Math.min(at_s, shown.length_s))} / ${elapsed(shown.length_s)}`);
  byId("play").ariaLabel = player.playing ? "Pause" : "Play";
  byId("play").disabled = !sound.usable;
  movePlayhead();
}

function movePlayhead() {
  timeline.setPlayhead(Math.min(player.at_s, shown.length_s), player.playing);
  cancelAnimationFrame(frame);
  if (player.playing) frame = requestAnimationFrame(movePlayhead);
}

byId("play").onclick = toggle;
byId("previous").onclick = () => step(-1);
byId("next").onclick = () => step(1);
watchKeys({ toggle, step, skip, timeline });
addEventListener("popstate", showByAddress);
addEventListener("pageshow", showByAddress);
showByAddress();
