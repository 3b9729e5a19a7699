// The list of one recording's scenes and events. Next and previous go by what it shows.

import { byId, make } from "common/dom.js";
import { duration, lengthOf } from "common/format.js";
import { KINDS, badge, detailsOf, factsOf, isScene, kindOf, nameOf } from "common/items.js";
import { Rows } from "report/rows.js";

/** The same sound each time that it aired, whole or in part. */
export const soundOf = (item) => item.label.replace(/ \(part\)$/, "");

export class ItemList {
  #filters = [];
  #items = [];
  #clock;
  #rows;

  constructor(onPick) {
    this.#rows = new Rows(byId("list"), { render: (item) => this.#row(item), onPick });
    byId("filter").onchange = () => this.#apply();
  }

  /** The choice of what to list outlasts a change of recording, where the new one has the like. */
  show(items, clock) {
    this.#items = items;
    this.#clock = clock;
    const chosen = byId("filter").value;
    this.#filters = filtersOf(items);
    const options = this.#filters.map(({ key, name, count }) => new Option(`${name} (${count})`, key, false, key === chosen));
    byId("filter").replaceChildren(...options);
    this.#apply();
  }

  /** Lists only the airings of one sound. */
  showOnly(item) {
    byId("filter").value = keyOf(item);
    this.#apply();
  }

  /** Lights the row of what is playing: the item that was picked, or else the scene, or else any that is listed. */
  follow(picked, scene, at_s, reveal) {
    const listed = this.#rows.entries;
    const playing = [picked, scene].find((item) => item && listed.includes(item))
      ?? listed.find((item) => item.start_s <= at_s && at_s < item.end_s);
    this.#rows.light(playing ?? null, reveal);
  }

  /** The row after (1) or before (-1) an item, or else after or before a moment. */
  neighbour(item, at_s, step) {
    const listed = this.#rows.entries;
    if (listed.includes(item)) return listed[listed.indexOf(item) + step];
    if (step > 0) return listed.find((other) => other.start_s >= at_s);
    return listed.findLast((other) => other.start_s < at_s);
  }

  #apply() {
    this.#rows.show(this.#items.filter(this.#filters[byId("filter").selectedIndex].keeps));
  }

  #row(item) {
    const isPlain = isScene(item) || item.kind === "effect" || kindOf(item) === item.label;
    const name = isPlain ? nameOf(item) : `${kindOf(item)}: ${item.label}`;
    return make(`button.${item.kind}`, { "aria-label": `${nameOf(item)}, ${detailsOf(item, this.#clock)}` },
      make("span.soft", {}, this.#clock.at(item.start_s)),
      make(["fault", "dead_air"].includes(item.kind) ? "span.what.bad" : "span.what", {}, isScene(item) && badge(item.category), name),
      make("span.soft", {}, duration(lengthOf(item))),
      make("span.facts.soft", {}, factsOf(item)));
  }
}

const keyOf = (item) => `${item.kind}:${soundOf(item)}`;

function filtersOf(items) {
  const filters = [{ key: "all", name: "Everything", count: items.length, keeps: () => true }];
  const byKind = Map.groupBy(items, (item) => item.kind);
  for (const [kind, { many }] of [["scene", { many: "Scenes" }], ...KINDS]) {
    if (!byKind.has(kind)) continue;
    filters.push({ key: kind, name: many, count: byKind.get(kind).length, keeps: (item) => item.kind === kind });
    if (!["match", "repeat", "effect"].includes(kind)) continue;
    const sounds = [...Map.groupBy(byKind.get(kind), keyOf)].sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
    for (const [key, own] of sounds) {
      filters.push({ key, name: `\u2003${soundOf(own[0])}`, count: own.length, keeps: (item) => keyOf(item) === key });
    }
  }
  return filters;
}
