// The kinds of scene that recur, to hear and to name.

import { byId, make, setText } from "common/dom.js";
import { badge, mixWords } from "common/items.js";
import { addressWith } from "review/address.js";
import { picture } from "review/clips.js";
import { dayOf, momentWords } from "review/dates.js";
import { ask, send } from "review/server.js";
import { updateRows } from "review/updating.js";

export const categories = {
  load: ({ stream }) => ask("categories", { stream: stream.name }),

  show(answer, { stream, zone }) {
    const entries = answer.categories.map((category) => ({ ...category, stream: stream.name, zone }));
    updateRows(byId("category-list"), entries, ({ stream, category }) => `${stream} ${category}`, render);
    setText(byId("categories-note"), entries.length ? "" : "There are no categories yet. The first comes within a minute of listening.");
  },
};

function render({ category, name, is_named, effects, last, clips, stream, zone }) {
  const field = make("input", { "aria-label": `A name for ${name}`, placeholder: "A name of your own", maxLength: 100, required: true });
  async function onsubmit(event) {
    event.preventDefault();
    if (await send("name_category", { stream, category, name: field.value })) field.value = "";
  }
  const lastHeard = last && make("a",
    { href: addressWith({ view: "day", stream: last.stream, day: dayOf(last.start_unix, zone), effect: null }) },
    `${momentWords(last.start_unix, zone)}, ${last.stream}`);
  const samples = clips.map((clip) => make("div", {},
    picture(clip, `${clip.effect} in ${name}`),
    make("span.soft", { title: momentWords(clip.start_unix, zone) }, clip.effect)));
  return make("li.card", {},
    make("h2", {}, badge(category), name),
    make("p.soft", {}, mixWords(effects)),
    last && make("p", {}, "Last began ", lastHeard),
    samples.length ? make("div.samples", {}, samples) : make("p.soft", {}, "No clip was kept from its recent scenes."),
    make("form.naming", { onsubmit }, field, make("button", {}, is_named ? "Rename" : "Name it")));
}
