// The timeline of both pages: an axis, lanes of scenes and events, a playhead and a legend, to zoom, drag and tap.

import { make } from "common/dom.js";
import { clamp, counted, duration, lengthOf } from "common/format.js";
import { watchGestures } from "common/gestures.js";
import { badge, categoriesOf, detailsOf, nameOf } from "common/items.js";
import { drawLane, lanesOf } from "common/lanes.js";
import { View } from "common/view.js";

const MINUTE = 60, HOUR = 3600, DAY = 86400;
const TICK_STEPS_S = [1, 2, 5, 10, 30, ...[1, 2, 5, 10, 30].map((n) => n * MINUTE),
  ...[1, 2, 3, 6, 12].map((n) => n * HOUR), ...[1, 2, 7, 28, 91, 364].map((n) => n * DAY)];
const TICK_PX = 76;
const REACH_PX = { mouse: 4, touch: 14 }; // how far beside a short event a click still means it
const ZOOM_STEP = 2.5;
const LEAD = 0.1; // the share of the view that lies before the playhead when the view has followed it
const EFFECT_LANES = { wide: 12, narrow: 5 }; // the rest are folded away
const NARROW = matchMedia("(max-width: 640px)");

export class Timeline {
  #rows = []; // each is a lane and its elements
  #categories = [];
  #playhead_s = null;
  #following = true;
  #selected = null;
  #unfolded = false;
  #drawingAsked = false;
  #clock;

  #axis = make("div.plot.axis");
  #lanes = make("div.lanes", { "aria-hidden": true });
  #playhead = make("div.playhead", { hidden: true });
  #outline = make("div.outline");
  #tip = make("div.tip", { hidden: true });
  #range = make("output.range.soft", { "aria-live": "off" });
  #fold = make("button.quiet", { onclick: () => this.#toggleFold() });
  #legend = make("ul.legend", { "aria-label": "Categories in view" });

  /** `onPick(item, at_s)` gets the item that was tapped, or null for a moment between items. */
  constructor(element, onPick) {
    this.view = new View(1);
    const button = (text, label, onclick) => make("button", { onclick, "aria-label": label, title: label }, text);
    const tools = make("div.tools", {}, this.#range,
      button("−", "Zoom out", () => this.zoomOut()),
      button("+", "Zoom in", () => this.zoomIn()),
      button("All", "Show all", () => this.showAll()));
    element.classList.add("timeline");
    element.append(tools, this.#lanes, make("div.below", {}, this.#legend, this.#fold), this.#tip);
    watchGestures(this.#lanes, {
      surface: ".plot",
      tap: (event) => onPick(this.#itemAt(event), this.#timeAt(event.clientX)),
      hover: (event) => this.#showTip(event),
      pan: (pixels) => this.look(this.view.timeAt(-pixels), this.view.span_s),
      zoom: (factor, x) => this.#byHand(() => this.view.zoom(factor, this.#timeAt(x))),
    });
    new ResizeObserver(() => this.#redraw()).observe(this.#lanes);
    NARROW.addEventListener("change", () => this.#applyFold());
  }

  /** `items` are in order of their starts. With `keepView`, they are news of the same stretch. */
  show({ length_s, items, levels, clock }, keepView = false) {
    if (!keepView) {
      this.view = new View(length_s);
      this.#selected = null;
    }
    this.#clock = clock;
    this.#categories = categoriesOf(items);
    this.#rows = lanesOf(items, levels).map((lane) => {
      const plot = make("div.plot", {}, make("canvas"));
      const name = make("span.name", { title: lane.name }, lane.name);
      return { lane, plot, element: make(`div.lane.${lane.style}`, { "data-lane": lane.name }, name, plot) };
    });
    const overlay = make("div.overlay", {}, this.#playhead);
    this.#lanes.replaceChildren(make("div.lane.ticks", {}, this.#axis), ...this.#rows.map((row) => row.element), overlay);
    this.#applyFold();
    this.#draw();
  }

  zoomIn() {
    this.#zoom(1 / ZOOM_STEP);
  }

  zoomOut() {
    this.#zoom(ZOOM_STEP);
  }

  showAll() {
    this.look(0, Infinity);
  }

  look(from_s, span_s) {
    this.#byHand(() => this.view.look(from_s, span_s));
  }

  /** Does what a key asks of the view, if anything. */
  onKey(key) {
    if (key === "+" || key === "=") this.zoomIn();
    if (key === "-") this.zoomOut();
    if (key === "0") this.showAll();
  }

  /** Outlines an item, or none. */
  select(item) {
    this.#selected = item;
    this.#redraw();
  }

  /** Brings a moment into view, if it is not. */
  goTo(at_s) {
    if (!this.view.holds(at_s)) this.look(at_s - LEAD * this.view.span_s, this.view.span_s);
  }

  /** The view follows a playhead that is `moving`, unless the user has gone to look elsewhere. */
  setPlayhead(at_s, moving = false) {
    this.#playhead_s = at_s;
    if (this.view.holds(at_s)) this.#following = true;
    if (moving && this.#following) this.goTo(at_s);
    this.#placePlayhead();
  }

  #zoom(factor) {
    const onPlayhead = this.#playhead_s !== null && this.view.holds(this.#playhead_s);
    this.#byHand(() => this.view.zoom(factor, onPlayhead ? this.#playhead_s : this.view.from_s + this.view.span_s / 2));
  }

  /** Lets the user change the view, and says whether it changed in size. */
  #byHand(change) {
    const before_s = this.view.span_s;
    change();
    this.#following = this.#playhead_s !== null && this.view.holds(this.#playhead_s);
    this.#redraw();
    return this.view.span_s !== before_s;
  }

  #timeAt(clientX) {
    return this.view.timeAt(clamp(clientX - this.#axis.getBoundingClientRect().left, 0, this.view.width));
  }

  /** The item under the pointer, or else the nearest within reach; of several, the shortest. */
  #itemAt(event) {
    const row = this.#rows.find(({ element }) => element.contains(event.target));
    if (!row || !event.target.closest(".plot")) return null;
    const at_s = this.#timeAt(event.clientX);
    const reach_s = ((REACH_PX[event.pointerType] ?? REACH_PX.mouse) * this.view.span_s) / this.view.width;
    const distance = (item) => Math.max(0, item.start_s - at_s, at_s - item.end_s);
    const near = row.lane.items.filter((item) => distance(item) <= reach_s);
    return near.sort((a, b) => distance(a) - distance(b) || lengthOf(a) - lengthOf(b))[0] ?? null;
  }

  #showTip(event) {
    const item = event && this.#itemAt(event);
    this.#tip.hidden = !item;
    if (!item) return;
    this.#tip.replaceChildren(make("b", {}, nameOf(item)), detailsOf(item, this.#clock));
    const left = Math.min(event.clientX + 12, document.documentElement.clientWidth - this.#tip.offsetWidth - 8);
    Object.assign(this.#tip.style, { left: `${left}px`, top: `${event.clientY + 18}px` });
  }

  #toggleFold() {
    this.#unfolded = !this.#unfolded;
    this.#applyFold();
  }

  #applyFold() {
    const effects = this.#rows.filter((row) => row.lane.style === "effect");
    const rare = effects.slice(NARROW.matches ? EFFECT_LANES.narrow : EFFECT_LANES.wide);
    for (const row of effects) row.element.hidden = !this.#unfolded && rare.includes(row);
    this.#fold.hidden = !rare.length;
    this.#fold.textContent = this.#unfolded ? "Fewer effects" : counted(rare.length, "more effect");
    this.#redraw();
  }

  #redraw() {
    if (this.#drawingAsked) return;
    this.#drawingAsked = true;
    requestAnimationFrame(() => {
      this.#drawingAsked = false;
      this.#draw();
    });
  }

  #draw() {
    if (!this.#axis.clientWidth) return; // not on show
    const view = this.view;
    view.width = this.#axis.clientWidth;
    const shown = this.#rows.filter((row) => !row.element.hidden);
    const heights = shown.map((row) => row.plot.firstChild.clientHeight); // all read before anything is changed
    shown.forEach((row, n) => drawLane(row.lane, view, row.plot, heights[n]));
    this.#drawAxis();
    this.#drawLegend();
    this.#drawOutline();
    this.#placePlayhead();
    this.#range.value = `${this.#clock.at(view.from_s)} to ${this.#clock.at(view.to_s)}`;
    Object.assign(this.#range.dataset, { from: view.from_s, to: view.to_s });
  }

  #drawAxis() {
    const view = this.view;
    const step_s = TICK_STEPS_S.find((step) => (step / view.span_s) * view.width >= TICK_PX) ?? view.span_s / 2;
    const first_s = Math.ceil((view.from_s + this.#clock.phase_s) / step_s) * step_s - this.#clock.phase_s;
    const ticks = [];
    for (let at_s = first_s; view.xOf(at_s) < view.width - TICK_PX / 2; at_s += step_s) {
      ticks.push(make("span", { style: { left: `${view.xOf(at_s)}px` } }, this.#clock.tick(at_s, step_s)));
    }
    this.#axis.replaceChildren(...ticks);
  }

  #drawLegend() {
    const { from_s, to_s } = this.view;
    const inView = (scene) => Math.max(0, Math.min(to_s, scene.end_s) - Math.max(from_s, scene.start_s));
    const entries = this.#categories.map(({ category, name, scenes }) => {
      const total_s = scenes.reduce((sum, scene) => sum + inView(scene), 0);
      return total_s > 0 && make("li", {}, badge(category), name, make("span.soft", {}, duration(total_s)));
    });
    this.#legend.replaceChildren(...entries.filter(Boolean));
  }

  #drawOutline() {
    const item = this.#selected;
    const row = item && this.view.shows(item) && this.#rows.find(({ lane }) => lane.items.includes(item));
    if (!row) return;
    const left = this.view.xOf(item.start_s);
    Object.assign(this.#outline.style, { left: `${left}px`, width: `${this.view.xOf(item.end_s) - left}px` });
    row.plot.append(this.#outline);
  }

  #placePlayhead() {
    this.#playhead.hidden = this.#playhead_s === null || !this.view.holds(this.#playhead_s);
    this.#playhead.style.left = `${this.view.xOf(this.#playhead_s)}px`;
  }
}
