// The cards that sum up one recording: air time, categories, loudness, faults, matches and repeats.

import { byId, make } from "common/dom.js";
import { duration, lengthOf, percent } from "common/format.js";
import { badge, categoriesOf, totalOf } from "common/items.js";
import { soundOf } from "report/list.js";

/** `play(item)` plays one, and `listAirings(item)` lists all of its kind. */
export function showTotals(recording, clock, { play, listAirings }) {
  const ofKind = (...kinds) => recording.items.filter((item) => kinds.includes(item.kind));
  const link = (text, onclick) => make("button.quiet", { onclick }, text);

  const airTime = Object.entries(recording.airtime_s).filter(([, total_s]) => total_s > 0)
    .map(([kind, total_s]) => shareRow(kind.replaceAll("_", " "), total_s, recording.length_s));
  const categories = categoriesOf(recording.items)
    .map(({ category, name, total_s }) => shareRow([badge(category), name], total_s, recording.length_s));
  const loudness = recording.loudness.map((period) => [
    period.label === "file" ? "Whole file" : `Hour from ${clock.at(period.start_s)}`,
    ...Object.values(period.loudness).map((figure) => figure.toFixed(1)),
  ]);
  const faults = ofKind("fault", "dead_air")
    .map((fault) => [link(fault.label, () => play(fault)), clock.at(fault.start_s), duration(lengthOf(fault))]);
  const airings = (kind) => [...Map.groupBy(ofKind(kind), soundOf)]
    .sort((a, b) => b[1].length - a[1].length)
    .map(([sound, own]) => [link(sound, () => listAirings(own[0])), own.length, duration(totalOf(own))]);

  const cards = [
    card("airtime", "Air time", [], airTime),
    card("categories", "Time by category", [], categories),
    card("loudness", "Loudness", ["Period", "LUFS", "Range, LU", "Peak, dBTP"], loudness),
    card("faults", "Faults", ["Fault", "From", "For"], faults),
    card("matches", "Matches", ["Clip", "Airings", "In all"], airings("match")),
    card("repeats", "Repeats", ["Item", "Airings here", "In all"], airings("repeat")),
  ];
  byId("totals").replaceChildren(...cards.filter(Boolean));
}

function shareRow(name, total_s, length_s) {
  const share = total_s / length_s;
  const meter = make("span.meter", {}, make("span", { style: { width: `${share * 100}%` } }));
  return [name, meter, duration(total_s), percent(share)];
}

function card(id, title, headings, rows) {
  if (!rows.length) return null;
  const head = headings.length > 0
    && make("thead", {}, make("tr", {}, headings.map((heading) => make("th", { scope: "col" }, heading))));
  const body = rows.map(([name, ...cells]) =>
    make("tr", {}, make("th", { scope: "row" }, name), cells.map((cell) => make("td", {}, cell))));
  const table = make("table", { "aria-label": title }, head, make("tbody", {}, body));
  return make("section.card", { id }, make("h2", {}, title), make("div.body", {}, table));
}
