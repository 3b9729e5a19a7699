// A list of buttons for the mouse, the keyboard and a screen reader. It shows a page at a time, since an archive has
// more rows than a browser can hold. It is one stop for Tab, and the arrow keys move within it.

import { isSecondClick, make } from "common/dom.js";
import { clamp } from "common/format.js";

const PAGE_ROWS = 200;
const MOVES = { ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity };

export class Rows {
  entries = [];
  #first = 0; // the index of the page's first entry
  #buttons = [];
  #lit = null;
  #render;
  #onPick;

  #list = make("ol", { onkeydown: (event) => this.#onKey(event) });
  #box = make("div.rows");
  #place = make("span.soft");
  #earlier = make("button", { onclick: () => this.#turnTo(this.#first - PAGE_ROWS) }, "Earlier");
  #later = make("button", { onclick: () => this.#turnTo(this.#first + PAGE_ROWS) }, "Later");
  #pager = make("div.pager", {}, this.#place, this.#earlier, this.#later);

  /** `render(entry)` makes a row's button. */
  constructor(element, { render, onPick, head = "" }) {
    this.#render = render;
    this.#onPick = onPick;
    this.#box.append(head, this.#list);
    element.append(this.#box, this.#pager);
  }

  show(entries) {
    this.entries = entries;
    this.#turnTo(0);
  }

  /** Lights one entry, or none. With `reveal` the list scrolls to it, though the page never does. */
  light(entry, reveal) {
    if (entry === this.#lit) return;
    this.#lit = entry;
    const index = this.entries.indexOf(entry);
    if (reveal && index >= 0) this.#reveal(index);
    this.#paint();
  }

  #paint() {
    this.#buttons.forEach((button, n) => {
      button.ariaCurrent = this.entries[this.#first + n] === this.#lit ? "true" : null;
    });
    const stop = this.#buttons.find((button) => button === document.activeElement)
      ?? this.#buttons.find((button) => button.ariaCurrent) ?? this.#buttons[0];
    for (const button of this.#buttons) button.tabIndex = button === stop ? 0 : -1;
  }

  #turnTo(first) {
    this.#first = first;
    this.#buttons = this.entries.slice(first, first + PAGE_ROWS).map((entry) => {
      const button = this.#render(entry);
      button.classList.add("row");
      button.onclick = (event) => {
        if (!isSecondClick(event)) this.#onPick(entry, button);
      };
      return button;
    });
    this.#list.replaceChildren(...this.#buttons.map((button) => make("li", {}, button)));
    this.#box.scrollTop = 0;
    this.#pager.hidden = this.entries.length <= PAGE_ROWS;
    this.#earlier.disabled = first === 0;
    this.#later.disabled = first + PAGE_ROWS >= this.entries.length;
    this.#place.textContent = `${first + 1} to ${first + this.#buttons.length} of ${this.entries.length}`;
    this.#paint();
  }

  #reveal(index) {
    const first = index - (index % PAGE_ROWS);
    const hadFocus = this.#list.contains(document.activeElement);
    const turns = first !== this.#first;
    if (turns) this.#turnTo(first);
    const button = this.#buttons[index - first];
    if (turns && hadFocus) button.focus({ preventScroll: true });
    const top = button.offsetTop - this.#box.scrollTop;
    if (top < this.#list.offsetTop || top + button.offsetHeight > this.#box.clientHeight) {
      this.#box.scrollTop = button.offsetTop - this.#box.clientHeight / 3;
    }
    return button;
  }

  #onKey(event) {
    if (!(event.key in MOVES)) return;
    event.preventDefault();
    const index = clamp(this.#first + this.#buttons.indexOf(event.target) + MOVES[event.key], 0, this.entries.length - 1);
    this.#reveal(index).focus();
    this.#paint();
  }
}
