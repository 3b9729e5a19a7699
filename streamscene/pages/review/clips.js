// An event's spectrogram, which is also its Play button if it has a clip. One clip plays at a time.

import { byId, make } from "common/dom.js";
import { say } from "review/server.js";

const audio = byId("audio");
let playing = null; // a token

/** `clip` is a token, and `number` that of the event's trace. `version` changes when the trace may have. */
export function picture({ clip, number, version = "" }, name) {
  if (!clip && !number) return make("span.picture");
  const src = clip ? `picture/${clip}.png` : `sketch/${number}.png?${version}`;
  const image = make("img", { loading: "lazy", alt: "", src, onerror: () => image.remove() });
  if (!clip) return make("span.picture", { title: "No clip was kept" }, image);
  const properties = { "aria-label": `Play ${name}`, "aria-pressed": clip === playing, "data-clip": clip };
  return make("button.picture", { ...properties, onclick: () => (clip === playing ? stop() : play(clip)) }, image);
}

export function play(clip) {
  audio.src = `clip/${clip}.flac`;
  mark(clip);
  audio.play().catch((error) => {
    if (error.name === "AbortError") return; // another was started, or this one stopped
    say("That clip cannot be played. It may have been deleted to make room.", true);
    stop();
  });
}

function stop() {
  audio.pause();
  mark(null);
}

function mark(clip) {
  playing = clip;
  showProgress();
}

function showProgress() {
  for (const button of document.querySelectorAll("button.picture")) {
    const isPlaying = button.dataset.clip === playing;
    button.ariaPressed = isPlaying;
    if (isPlaying) button.style.setProperty("--played", `${(100 * audio.currentTime) / audio.duration || 0}%`);
  }
}

audio.onended = stop;
audio.ontimeupdate = showProgress;
