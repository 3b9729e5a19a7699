// What an item of a timeline is called and how it looks. An item is a scene or an event, as in items.py.

import { make } from "common/dom.js";
import { duration, lengthOf, percent } from "common/format.js";

// White text can be read on each of these, and each shows on a light and on a dark ground.
const PALETTE = ["#2874b5", "#b85a06", "#22804f", "#b93a83", "#7459cc", "#857000", "#0a7d89", "#c2412f", "#587a17"];
const GOLDEN_ANGLE = 137.5;
const NO_CATEGORY = "#73777f";
const EFFECTS_TOLD = 4;

/** The kinds of event, in the order of their lanes. Each effect has a lane of its own, after these. */
export const KINDS = new Map([
  ["fault", { one: "fault", many: "Faults", colour: "#d1242f" }],
  ["dead_air", { one: "dead air", many: "Dead air", colour: "#d1242f" }],
  ["gap", { one: "gap", many: "Gaps", colour: NO_CATEGORY }],
  ["title", { one: "title", many: "Titles", colour: "#5d6f8a" }],
  ["match", { one: "match", many: "Matches", colour: "#5d6f8a" }],
  ["break", { one: "break", many: "Breaks", colour: "#5d6f8a" }],
  ["repeat", { one: "repeat", many: "Repeats", colour: "#5d6f8a" }],
  ["effect", { one: "effect", many: "Effects", colour: "#71839e" }],
]);

export function categoryColour(category) {
  if (!category) return NO_CATEGORY;
  const lightness = 0.46 + 0.05 * (category % 3);
  return PALETTE[category - 1] ?? `oklch(${lightness} 0.12 ${(category * GOLDEN_ANGLE) % 360})`;
}

export const isScene = (item) => item.kind === "scene";
export const colourOf = (item) => (isScene(item) ? categoryColour(item.category) : KINDS.get(item.kind).colour);
export const kindOf = (item) => (isScene(item) ? "scene" : KINDS.get(item.kind).one);
export const nameOf = (item) => item.label || "no category yet";

/** A category's number on its colour. A scene too narrow for its name shows the number, so colour is never all. */
export function badge(category) {
  return make("span.badge", { style: { background: categoryColour(category) }, "aria-hidden": true }, category ?? "");
}

export function loudnessWords({ loudness_lufs, loudness_range_lu, true_peak_dbtp }) {
  const range = `range ${loudness_range_lu.toFixed(1)} LU`;
  return `${loudness_lufs.toFixed(1)} LUFS, ${range}, peak ${true_peak_dbtp.toFixed(1)} dBTP`;
}

export function mixWords(effects) {
  const strongest = Object.entries(effects).sort((a, b) => b[1] - a[1]).slice(0, EFFECTS_TOLD);
  return strongest.map(([effect, share]) => `${effect} ${percent(share)}`).join(", ");
}

/** What there is to say of an item beside its name and its times. */
export function factsOf(item) {
  const facts = [
    item.muted && "muted",
    item.unusual && "★ unusual",
    item.confidence && `${percent(item.confidence)} sure`,
    item.loudness && loudnessWords(item.loudness),
    item.effects && mixWords(item.effects),
  ];
  return facts.filter(Boolean).join(" · ");
}

export function detailsOf(item, clock) {
  const times = `${clock.at(item.start_s)} to ${clock.at(item.end_s)} (${duration(lengthOf(item))})`;
  return [kindOf(item), times, factsOf(item)].filter(Boolean).join(" · ");
}

/** Each category among some items, the longest first. */
export function categoriesOf(items) {
  const categories = [...Map.groupBy(items.filter(isScene), (scene) => scene.category)].map(([category, scenes]) => ({
    category,
    name: nameOf(scenes[0]),
    scenes,
    total_s: totalOf(scenes),
  }));
  return categories.sort((a, b) => b.total_s - a.total_s);
}

export const totalOf = (items) => items.reduce((sum, item) => sum + lengthOf(item), 0);
