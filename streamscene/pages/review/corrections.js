// All corrections, from the latest back, each with its Undo.

import { byId, make, setText } from "common/dom.js";
import { picture } from "review/clips.js";
import { momentWords } from "review/dates.js";
import { actionButton, effectWords } from "review/events.js";
import { ask, send } from "review/server.js";
import { updateRows } from "review/updating.js";

export const corrections = {
  isOfAllStreams: true,
  load: () => ask("corrections"),

  show(answer, { zone }) {
    updateRows(byId("correction-list"), answer.corrections, ({ number }) => number, (entry) => render(entry, zone));
    const none = "There are none. Each recent event of the Day has buttons to correct it.";
    setText(byId("corrections-note"), answer.corrections.length ? "" : none);
  },
};

function render({ number, stream, effect, start_unix, said }, zone) {
  const what = `${effectWords(effect)} in ${stream}, ${momentWords(start_unix, zone)}`;
  return make("li", {},
    picture({ number }),
    make("div.words", {}, make("b", {}, said), make("span.soft", {}, what)),
    make("div.actions", {}, actionButton("Undo", `${said}, ${what}`, () => send("undo", { event: number }))));
}
