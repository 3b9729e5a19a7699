// The rows of a timeline, and how each is painted.
//
// Bars go on a canvas, since a day has tens of thousands. All text is in the document, and the canvases use only
// colours that suit both themes, so a change of theme needs no repainting.

import { make } from "common/dom.js";
import { KINDS, categoryColour, colourOf, isScene, nameOf, totalOf } from "common/items.js";

const THINNEST_PX = 2;
const NAME_PX = 56; // a bar narrower than this has no room for words
const NUMBER_PX = 12;
const LEVELS_PER_S = 2;
const LEVEL_RANGE_DB = 70;
const LOUDNESS_SCALE_LUFS = { low: -50, target: -23, high: -5 }; // EBU R 128's target has a line

/** `levels` are decibels below full scale, if there are any. */
export function lanesOf(items, levels) {
  const scenes = items.filter(isScene);
  const measured = scenes.filter((scene) => scene.loudness);
  const byKind = Map.groupBy(items, (item) => item.kind);
  const lanes = [{ name: "Scenes", style: "scenes", items: scenes, paint: paintScenes, words: sceneWords }];
  if (levels?.length) {
    const paint = (pen, view, height) => paintLevels(pen, view, height, scenes, levels);
    lanes.push({ name: "Level", style: "level", items: [], paint });
  }
  if (measured.length) {
    lanes.push({ name: "LUFS", style: "loudness", items: measured, paint: paintLoudness, words: loudnessFigure });
  }
  for (const [kind, { many }] of KINDS) {
    if (kind === "effect" || !byKind.has(kind)) continue;
    lanes.push({ name: many, style: "marks", items: byKind.get(kind), paint: paintBars, words: eventWords });
  }
  const effects = [...Map.groupBy(byKind.get("effect") ?? [], (effect) => effect.label)];
  for (const [name, own] of effects.sort((a, b) => totalOf(b[1]) - totalOf(a[1]))) {
    lanes.push({ name, style: "effect", items: own, paint: paintBars });
  }
  return lanes;
}

export function drawLane(lane, view, plot, height) {
  const canvas = plot.firstChild;
  [canvas.width, canvas.height] = [view.width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const shown = lane.items.filter((item) => view.shows(item));
  lane.paint(pen, view, height, shown);
  plot.replaceChildren(canvas, ...(lane.words ? labelsOf(lane, view, shown) : []));
}

function labelsOf(lane, view, items) {
  const labels = [];
  let free = 0; // items may overlap, but their words must not
  for (const item of items) {
    const left = view.xOf(item.start_s);
    const room = view.xOf(item.end_s) - left;
    const words = left >= free - 0.5 && lane.words(item, room);
    if (!words) continue;
    const style = { left: `${left}px`, width: `${room}px` };
    labels.push(make(room < NAME_PX ? "span.narrow" : "span", { style }, words));
    free = left + room;
  }
  return labels;
}

function sceneWords(scene, room) {
  const number = String(scene.category ?? "");
  if (room >= NAME_PX) return `${number} ${scene.unusual ? "★ " : ""}${nameOf(scene)}`;
  return room >= NUMBER_PX * number.length && number;
}

const eventWords = (event, room) => room >= NAME_PX && event.label;
const loudnessFigure = (scene, room) => room >= 3 * NUMBER_PX && scene.loudness.loudness_lufs.toFixed(1);

/** For each column of pixels, the colour of the category that fills most of it. */
function columnColours(view, scenes) {
  const shares = Array.from({ length: Math.ceil(view.width) }, () => new Map());
  for (const scene of scenes) {
    const [left, right] = [view.xOf(scene.start_s), view.xOf(scene.end_s)];
    for (let x = Math.floor(left); x < right; x++) {
      const share = Math.min(right, x + 1) - Math.max(left, x);
      shares[x].set(scene.category, (shares[x].get(scene.category) ?? 0) + share);
    }
  }
  const largest = (column) => [...column].reduce((best, next) => (next[1] > best[1] ? next : best))[0];
  return shares.map((column) => (column.size ? categoryColour(largest(column)) : null));
}

function paintScenes(pen, view, height, scenes) {
  columnColours(view, scenes).forEach((colour, x) => {
    if (!colour) return;
    pen.fillStyle = colour;
    pen.fillRect(x, 0, 1.5, height); // the overlap leaves no seam where a pixel is not a whole number of dots
  });
  for (const scene of scenes) {
    const right = view.xOf(scene.end_s);
    if (right - view.xOf(scene.start_s) > 2 * THINNEST_PX) pen.clearRect(Math.round(right) - 1, 0, 1, height);
  }
}

function paintLevels(pen, view, height, scenes, levels) {
  pen.globalAlpha = 0.55;
  columnColours(view, scenes.filter((scene) => view.shows(scene))).forEach((colour, x) => {
    if (!colour) return;
    const first = Math.min(Math.floor(view.timeAt(x) * LEVELS_PER_S), levels.length - 1);
    const under = levels.subarray(first, Math.max(first + 1, Math.ceil(view.timeAt(x + 1) * LEVELS_PER_S)));
    const loudest = under.reduce((a, b) => Math.min(a, b));
    const tall = Math.max(1, (1 - loudest / LEVEL_RANGE_DB) * height);
    pen.fillStyle = colour;
    pen.fillRect(x, height - tall, 1, tall);
  });
}

function paintLoudness(pen, view, height, scenes) {
  const { low, target, high } = LOUDNESS_SCALE_LUFS;
  const yOf = (lufs) => Math.min(height - 1, Math.max(0, ((high - lufs) / (high - low)) * height));
  pen.globalAlpha = 0.35;
  for (const scene of scenes) {
    const left = view.xOf(scene.start_s);
    pen.fillStyle = colourOf(scene);
    pen.fillRect(left, yOf(scene.loudness.loudness_lufs), view.xOf(scene.end_s) - left, height);
  }
  pen.globalAlpha = 1;
  pen.fillStyle = categoryColour(null);
  for (let x = 0; x < view.width; x += 6) pen.fillRect(x, Math.round(yOf(target)), 3, 1);
}

function paintBars(pen, view, height, events) {
  let painted = -1; // at most one mark for each pixel
  for (const event of events) {
    const left = Math.min(view.xOf(event.start_s), view.width - THINNEST_PX);
    const width = Math.max(THINNEST_PX, view.xOf(event.end_s) - left - 1);
    if (left + width < painted + 1) continue;
    painted = left + width;
    pen.globalAlpha = event.muted ? 0.4 : 1;
    pen.fillStyle = colourOf(event);
    pen.fillRect(left, 0, width, height);
  }
}
