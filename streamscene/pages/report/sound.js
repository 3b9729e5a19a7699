// Getting the right sound into the player, and saying why when that fails.

import { byId } from "common/dom.js";
import { duration } from "common/format.js";

const LENGTH_SLACK_S = 2;
const LARGEST_DOWNLOAD_BYTES = 2 ** 30;
const SEEKS_AS_MEASURED = /Chrome\//.test(navigator.userAgent); // also Edge and Opera
const EMBED = "Make the page with --embed-audio";

export class Sound {
  usable = false;
  #audio = byId("audio");
  #player;
  #recording;
  #source; // {url, isOriginal, isAccepted}; a copy in another format is not the original

  constructor(player) {
    this.#player = player;
    this.#audio.onerror = () => this.#onError();
    byId("pick-button").onclick = () => byId("pick").click();
    byId("pick").onchange = () => this.#onPicked();
  }

  open(recording) {
    this.#recording = recording;
    this.#player.reset();
    const sound = recording.sound;
    if (!sound) this.#fail("");
    else if (recording.source) this.#load(recording.source);
    else if (sound.file && !this.#audio.canPlayType(sound.file.codec_type)) this.#fail(this.#unplayable());
    else this.#load({ url: sound.url, isOriginal: Boolean(sound.file), isAccepted: !sound.file });
  }

  #load(source) {
    this.#source = source;
    this.usable = true;
    tell("");
    this.#player.reset(this.#player.at_s, this.#player.playing);
    this.#audio.onloadedmetadata = () => this.#onLoaded();
    this.#audio.src = source.url;
  }

  #fail(reason, anyway) {
    this.usable = false;
    this.#source = null;
    this.#audio.removeAttribute("src");
    this.#audio.load();
    this.#player.reset(this.#player.at_s);
    tell(reason, { canPick: true, anyway });
  }

  #unplayable() {
    const { name, format } = this.#recording.sound.file;
    return `This browser cannot play ${name}, which is ${format}. ${EMBED}, or pick a copy in MP3, Opus or FLAC.`;
  }

  #onError() {
    const file = this.#recording.sound.file;
    if (!this.#source?.isOriginal) this.#fail("This browser cannot play that file. Pick one in MP3, Opus or FLAC.");
    else if (this.#audio.readyState) this.#fail(`${file.name} broke off: it is damaged, or can no longer be reached.`);
    else if (this.#source.isAccepted || !this.#audio.canPlayType(file.container_type)) this.#fail(this.#unplayable());
    else this.#fail(`${file.name} is no longer at ${decodeURIComponent(this.#source.url.replace(/%[89a-f]./gi, "_"))}.`);
  }

  #onLoaded() {
    this.#audio.onloadedmetadata = null; // the player may load it again
    const source = this.#source;
    const file = this.#recording.sound.file;
    const found_s = this.#audio.duration;
    if (source.url.startsWith(".") && location.protocol !== "file:" && !this.#canSeek()) {
      this.#download(file);
    } else if (!source.isAccepted && !this.#fits(found_s)) {
      const lengths = `it lasts ${duration(found_s)}, not ${duration(this.#recording.length_s)}`;
      this.#offer(`${file.name} is not the recording that was analysed: ${lengths}.`, source);
    } else {
      const landings = source.isOriginal ? file.landings : [];
      this.#player.ready(SEEKS_AS_MEASURED ? landings : []);
      if (landings.length && !SEEKS_AS_MEASURED) {
        tell(`This browser may land seconds off in an MP3 of variable bit rate. ${EMBED}, or use Chrome or Edge.`);
      }
    }
  }

  #canSeek() {
    return this.#audio.seekable.length > 0 && this.#audio.seekable.end(0) > 0 && Number.isFinite(this.#audio.duration);
  }

  #fits(found_s) {
    const stated_s = this.#recording.sound.file.stated_s;
    if (stated_s === null || !Number.isFinite(found_s)) return true; // each program makes its own guess
    return [stated_s, this.#recording.length_s].some((length_s) => Math.abs(found_s - length_s) <= LENGTH_SLACK_S);
  }

  /** A browser seeks by asking for ranges of a file. From a server that has none, it must have the whole. */
  async #download(file) {
    const [recording, source] = [this.#recording, this.#source];
    const reason = "This server does not send ranges of a file";
    if (file.size_bytes > LARGEST_DOWNLOAD_BYTES) {
      this.#fail(`${reason}, and ${file.name} is too large to load whole. Open the page from disk, or pick the file.`);
      return;
    }
    tell(`${reason}, so all ${Math.ceil(file.size_bytes / 1e6)} MB of ${file.name} are being loaded first…`);
    const blob = await fetch(source.url).then((answer) => answer.blob()).catch(() => null);
    if (source !== this.#source) return;
    if (!blob) {
      this.#fail(`${reason}, and loading the whole of ${file.name} failed.`);
      return;
    }
    recording.source = { ...source, url: URL.createObjectURL(blob) };
    this.#load(recording.source);
  }

  async #onPicked() {
    const [recording, picked] = [this.#recording, byId("pick").files[0]];
    if (!picked) return;
    const file = recording.sound.file;
    const isOriginal = await isSameFile(picked, file);
    byId("pick").value = ""; // so that the same file can be picked again
    if (recording !== this.#recording) return;
    const source = { url: URL.createObjectURL(picked), isOriginal };
    if (!isOriginal) {
      const own = `${file.name}, ${duration(recording.length_s)}`;
      this.#offer(`${picked.name} is not the file that was analysed (${own}), so the labels may not fit it.`, source);
    } else if (!this.#audio.canPlayType(file.codec_type)) {
      this.open(recording);
    } else {
      this.#accept(source);
    }
  }

  #offer(warning, source) {
    this.#fail(warning, () => this.#accept({ ...source, isOriginal: false }));
  }

  #accept(source) {
    this.#recording.source = { ...source, isAccepted: true };
    this.#load(this.#recording.source);
    tell(source.isOriginal ? "" : "This is not the file that was analysed.", { canPick: true });
  }
}

function tell(text, { canPick = false, anyway = null } = {}) {
  byId("notice").hidden = !text;
  byId("notice-text").textContent = text;
  byId("pick-button").hidden = !canPick;
  Object.assign(byId("anyway"), { hidden: !anyway, onclick: anyway });
}

/** The size and Adler-32 checksum of samples, as playback.py takes them. */
async function isSameFile(picked, { size_bytes, sample_step_bytes, sample_bytes, checksum }) {
  if (picked.size !== size_bytes) return false;
  const samples = [];
  for (let at = 0; at < size_bytes; at += sample_step_bytes) samples.push(picked.slice(at, at + sample_bytes));
  let [low, high] = [1, 0];
  for (const byte of new Uint8Array(await new Blob(samples).arrayBuffer())) {
    low = (low + byte) % 65521;
    high = (high + low) % 65521;
  }
  return high * 65536 + low === checksum;
}
