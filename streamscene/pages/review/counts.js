// How often and how long an effect sounded, day by day.

import { byId, make } from "common/dom.js";
import { duration } from "common/format.js";
import { addressWith, go } from "review/address.js";
import { dayWords } from "review/dates.js";
import { ask } from "review/server.js";
import { updateOptions, updateRows } from "review/updating.js";

const SELDOM_ASKED = ["speech", "music", "noise", "silence"];
const NONE = { events: 0, duration_s: 0 };

export const counts = {
  daysPerStep: 14,
  load: ({ stream, day }) => ask("counts", { stream: stream.name, day }),

  show({ days, effects, listened_s }, state) {
    const byEffect = new Map(Object.entries(effects));
    const total = (effect, field) => Object.values(byEffect.get(effect) ?? {}).reduce((sum, day) => sum + day[field], 0);
    const heard = [...byEffect.keys()].sort((a, b) => total(b, "events") - total(a, "events"));
    const names = [...new Set([...heard, ...Object.keys(state.stream.controls.thresholds).sort()])];
    const effect = names.includes(state.effect) ? state.effect : names.find((name) => !SELDOM_ASKED.includes(name)) ?? names[0];
    updateOptions(byId("counted"), names.map((name) => [name, name]), effect);

    const own = byEffect.get(effect) ?? {};
    const most = Math.max(1, ...Object.values(own).map((day) => day.events));
    const rows = days.toReversed().map((day) => ({
      day,
      ...(own[day] ?? NONE),
      most,
      listened_s: listened_s[day] ?? 0,
      href: addressWith({ view: "day", day, effect }),
    }));
    updateRows(byId("count-rows"), rows, (row) => row.day, render);
    const sums = ["", total(effect, "events"), duration(total(effect, "duration_s"))];
    byId("count-total").replaceChildren(
      make("tr", {}, make("th", { scope: "row" }, `${days.length} days`), sums.map((sum) => make("td", {}, sum)), make("td.listened")));
  },
};

/** A day without listening is not a day without the sound. */
function render({ day, events, duration_s, most, listened_s, href }) {
  const isKnown = listened_s > 0 || events > 0;
  const bar = make("span.meter", {}, make("span", { style: { width: `${(100 * events) / most}%` } }));
  return make("tr", {},
    make("th", { scope: "row" }, make("a", { href }, dayWords(day))),
    make("td", {}, bar),
    make("td", {}, isKnown ? events : "–"),
    make("td", {}, isKnown ? duration(duration_s) : "–"),
    make("td.listened.soft", {}, isKnown ? duration(listened_s) : "not at all"));
}

byId("counted").onchange = ({ target }) => go({ effect: target.value });
