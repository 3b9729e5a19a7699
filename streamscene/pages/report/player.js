// Playing from an exact moment of a recording, also where the browser's own seeking misses it.
//
// In an MP3 of variable bit rate, a seek lands beside the time that the browser then reports. `landings` say by how
// much (see playback.py). Some moments cannot be landed on at all: the player lands before them, and runs up in silence.

import { clamp } from "common/format.js";

const FASTEST_RATE = 16;
const RUN_UP_BRAKING = 5; // the rate for each second that is left, so that it does not overshoot
const CLOSE_ENOUGH_S = 0.1;
const POLL_MS = 10;

export class Player {
  playing = false;
  #audio;
  #onChange;
  #landings = [];
  #ready = false;
  #offset_s = 0; // what is heard, less the time that the browser reports
  #goal_s = null; // while it is on its way to a moment
  #trip = 0; // a new seek ends the one before

  constructor(audio, onChange) {
    this.#audio = audio;
    this.#onChange = onChange;
    audio.addEventListener("timeupdate", onChange);
    for (const type of ["play", "pause"]) { // a headset's button, or the end of the recording
      audio.addEventListener(type, () => {
        if (this.#goal_s === null) this.#setPlaying(!audio.paused);
      });
    }
  }

  get at_s() {
    return this.#goal_s ?? this.#audio.currentTime + this.#offset_s;
  }

  /** Lets go of the sound. It can still be sent to a moment, and will start there once it is ready. */
  reset(at_s = 0, play = false) {
    this.#ready = false;
    this.#audio.pause();
    this.seek(at_s, play);
  }

  /** The element has the right sound, and can seek in it. */
  ready(landings) {
    this.#ready = true;
    this.#landings = landings;
    this.seek(this.at_s, this.playing);
  }

  toggle() {
    if (this.#goal_s !== null) this.#setPlaying(!this.playing);
    else if (this.#audio.ended) this.seek(0, true);
    else if (this.playing) this.#audio.pause();
    else this.#start();
  }

  async seek(at_s, play) {
    const trip = ++this.#trip;
    this.#goal_s = at_s;
    this.#setPlaying(play);
    if (!this.#ready) return;
    const audio = this.#audio;
    const landing = this.#landings.findLast(({ first_s, offset_s }) => first_s + offset_s <= at_s);
    this.#offset_s = landing?.offset_s ?? 0;
    if (landing) {
      await this.#reload();
      if (trip !== this.#trip) return;
    }
    audio.currentTime = Math.min(at_s - this.#offset_s, landing?.last_s ?? Infinity, audio.duration - CLOSE_ENOUGH_S);

    const left_s = () => at_s - this.#offset_s - audio.currentTime;
    if (left_s() > CLOSE_ENOUGH_S) {
      audio.muted = true;
      audio.playbackRate = 1;
      await this.#start();
      while (trip === this.#trip && !audio.paused && left_s() > CLOSE_ENOUGH_S) {
        audio.playbackRate = clamp(Math.floor(left_s() * RUN_UP_BRAKING), 1, FASTEST_RATE);
        await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      }
      if (trip !== this.#trip) return;
    }
    audio.playbackRate = 1;
    audio.muted = false;
    this.#goal_s = null;
    if (this.playing && !audio.ended) {
      this.#start();
    } else {
      audio.pause();
      this.#setPlaying(false);
    }
  }

  /** The browser remembers the times that it gave to what it has played, wrong as they are, and would seek by them. */
  #reload() {
    this.#audio.load();
    return new Promise((resolve) => this.#audio.addEventListener("loadedmetadata", resolve, { once: true }));
  }

  /** A start that a later pause cuts short is no fault, and a file that fails is told of by the element's `error`. */
  #start() {
    return this.#audio.play().catch((error) => {
      if (error.name === "NotAllowedError") this.#setPlaying(false);
    });
  }

  #setPlaying(playing) {
    this.playing = playing;
    this.#onChange();
  }
}
