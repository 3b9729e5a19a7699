// The list of recordings, on a page that has several.

import { byId, make } from "common/dom.js";
import { counted, duration, percent } from "common/format.js";
import { Rows } from "report/rows.js";

/** `onPick(recording, row)`. Returns the rows. */
export function showArchive(recordings, onPick) {
  const rows = new Rows(byId("recordings"), { render, onPick });
  const several = recordings.length > 1;
  byId("archive").hidden = byId("choice").hidden = !several;
  rows.show(recordings);

  const totals = new Map();
  for (const recording of recordings) {
    byId("choice").add(new Option(recording.name));
    for (const [kind, total_s] of Object.entries(recording.airtime_s)) totals.set(kind, (totals.get(kind) ?? 0) + total_s);
  }
  const parts = [...totals].filter(([, total_s]) => total_s > 0);
  const words = parts.map(([kind, total_s]) => `${kind.replaceAll("_", " ")} ${duration(total_s)}`);
  byId("archive-totals").textContent = `In all: ${words.join(", ")}`;
  byId("choice").onchange = ({ target }) => onPick(recordings[target.selectedIndex], target);
  return rows;
}

function render({ name, length_s, airtime_s, loudness, items }) {
  const whole = loudness.find((period) => period.label === "file");
  const faults = items.filter((item) => item.kind === "fault" || item.kind === "dead_air").length;
  const facts = [
    duration(length_s),
    `speech ${percent((airtime_s.speech + airtime_s.speech_over_music) / length_s)}`,
    `music ${percent(airtime_s.music / length_s)}`,
    whole && `${whole.loudness.loudness_lufs.toFixed(1)} LUFS`,
    faults && counted(faults, "fault"),
  ];
  return make("button", {}, make("span", { title: name }, name), make("span.soft", {}, facts.filter(Boolean).join(" · ")));
}
