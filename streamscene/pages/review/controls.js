// The chosen stream's switches and thresholds, and naming its running scene.

import { byId, make, setText } from "common/dom.js";
import { send } from "review/server.js";
import { updateRows } from "review/updating.js";

let stream = "";
let sending = 0; // commands under way; until they are done, what `listen` reports may be older than what was just set

export const controls = {
  tick(state) {
    if (sending) return;
    const own = state.stream.controls;
    stream = state.stream.name;
    byId("listening").checked = !own.paused;
    byId("muted").checked = own.muted;
    Object.assign(byId("clips"), { checked: own.clips === true, disabled: own.clips === null });
    setText(byId("listening-note"), own.in_hours ? "A paused stream is not analysed, recorded or clipped." : "It is outside its hours now.");
    setText(byId("clips-note"), own.clips === null ? "The settings ask for none. Start listen with --clips DIR." : "A short recording of each event.");

    const sought = byId("find-effect").value.trim().toLowerCase().replaceAll(" ", "_");
    const effects = Object.keys(own.thresholds).filter((effect) => effect.includes(sought)).sort();
    updateRows(byId("thresholds"), effects, (effect) => effect, thresholdRow);
    effects.forEach((effect, n) => showThreshold(byId("thresholds").children[n], own.thresholds[effect]));
  },
};

async function change(command, fields) {
  sending++;
  const isDone = await send(command, { stream, ...fields });
  sending--;
  return isDone;
}

function thresholdRow(effect) {
  const figure = make("output", { "aria-hidden": true });
  const slider = make("input", { type: "range", min: 0.01, max: 1, step: 0.01, "aria-label": `Threshold of ${effect}` });
  slider.oninput = () => setText(figure, slider.valueAsNumber.toFixed(2));
  slider.onchange = () => change("set_threshold", { effect, threshold: slider.valueAsNumber });
  const reset = { onclick: () => change("set_threshold", { effect, threshold: null }), "aria-label": `Reset ${effect}` };
  return make("li", {}, make("span", {}, effect), slider, figure, make("button.quiet", reset, "Reset"));
}

function showThreshold(row, threshold) {
  const slider = row.querySelector("input");
  if (slider.matches(":active")) return; // it is being dragged
  slider.value = threshold;
  setText(row.querySelector("output"), threshold.toFixed(2));
}

for (const [id, command] of [["listening", "set_listening"], ["muted", "set_muted"], ["clips", "set_clips"]]) {
  byId(id).onchange = ({ target }) => change(command, { on: target.checked });
}
byId("name-scene").onsubmit = async (event) => {
  event.preventDefault();
  if (await change("name_scene", { name: byId("scene-name").value })) byId("scene-name").value = "";
};
