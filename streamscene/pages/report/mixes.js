// The table of all recordings' scenes by their effects, sorted into its co-clusters.

import { byId, make } from "common/dom.js";
import { counted, percent } from "common/format.js";
import { badge, categoriesOf, colourOf, detailsOf, isScene, nameOf } from "common/items.js";
import { Rows } from "report/rows.js";

const UNGROUPED_COLUMNS = 12;

/** `onPick(recording, scene, row)`. Returns the rows, whose entries are the scenes. */
export function showMixes(recordings, groups, onPick) {
  const homes = new Map(recordings.flatMap((home) => home.items.filter(isScene).map((scene) => [scene, home])));
  const categories = categoriesOf([...homes.keys()]);
  const all = categories.flatMap(({ scenes }) => scenes);
  const columns = [...groups, strongestOutside(groups.flat(), all)];
  const effects = columns.flat();

  function render(scene) {
    const home = homes.get(scene);
    const place = `${recordings.length > 1 ? `${home.shortName} ` : ""}${home.clock.at(scene.start_s)}`;
    const words = `${nameOf(scene)}, ${home.name}, ${detailsOf(scene, home.clock)}`;
    const label = make("span", { title: words }, badge(scene.category), make("span.soft", {}, place), ` ${nameOf(scene)}`);
    return make("button", { "aria-label": words }, label, effects.map((effect) => cell(scene, effect)));
  }

  const heads = columns.flatMap((group) => group.map((effect, n) => make(n ? "span" : "span.opens-group", {}, effect)));
  const rows = new Rows(byId("mixes"), {
    render,
    onPick: (scene, row) => onPick(homes.get(scene), scene, row),
    head: make("div.heads", { "aria-hidden": true }, make("div"), heads),
  });
  byId("mixes").style.setProperty("--effects", Math.max(1, effects.length));
  byId("category").append(
    new Option(`All categories (${counted(all.length, "scene")})`),
    ...categories.map(({ name, scenes }) => new Option(`${name} (${scenes.length})`)));
  byId("category").onchange = ({ target }) => rows.show(categories[target.selectedIndex - 1]?.scenes ?? all);
  rows.show(all);
  return rows;
}

function cell(scene, effect) {
  if (!Object.hasOwn(scene.effects ?? {}, effect)) return make("i");
  const share = scene.effects[effect];
  const style = { background: colourOf(scene), opacity: Math.sqrt(share) };
  return make("i", { style, title: `${effect} ${percent(share)}` });
}

function strongestOutside(grouped, scenes) {
  const totals = new Map();
  for (const scene of scenes) {
    for (const [effect, share] of Object.entries(scene.effects ?? {})) totals.set(effect, (totals.get(effect) ?? 0) + share);
  }
  const strongest = [...totals].sort((a, b) => b[1] - a[1]).map(([effect]) => effect);
  return strongest.filter((effect) => !grouped.includes(effect)).slice(0, UNGROUPED_COLUMNS);
}
