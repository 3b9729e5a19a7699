// The stretch of a timeline that is in view, and where its seconds fall in pixels.

import { clamp } from "common/format.js";

const SHORTEST_S = 5;

export class View {
  from_s = 0;
  span_s = 1;
  width = 1;

  constructor(length_s) {
    this.length_s = Math.max(length_s, 0.001);
    this.look(0, this.length_s);
  }

  get to_s() {
    return this.from_s + this.span_s;
  }

  look(from_s, span_s) {
    this.span_s = this.#allowed(span_s);
    this.from_s = clamp(from_s, 0, this.length_s - this.span_s);
  }

  /** `round_s` stays where it is. */
  zoom(factor, round_s) {
    const span_s = this.#allowed(this.span_s * factor);
    this.look(round_s - ((round_s - this.from_s) * span_s) / this.span_s, span_s);
  }

  #allowed(span_s) {
    return Math.min(this.length_s, Math.max(SHORTEST_S, span_s));
  }

  holds(at_s) {
    return this.from_s <= at_s && at_s <= this.to_s;
  }

  shows(item) {
    return item.end_s >= this.from_s && item.start_s <= this.to_s;
  }

  xOf(at_s) {
    return clamp((at_s - this.from_s) / this.span_s, 0, 1) * this.width;
  }

  timeAt(x) {
    return this.from_s + (x / this.width) * this.span_s;
  }
}
