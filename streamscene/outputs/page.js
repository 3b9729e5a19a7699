"use strict";
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const COLOURS = ["#2b7bba", "#d9730d", "#2f9461", "#c2418b", "#7a5fd0", "#a08300", "#0e9aa7", "#c94a3d", "#5f7d1e"];
const colour = (category) => (category ? COLOURS[(category - 1) % COLOURS.length] : "#888");
const LEFT = 130, AXIS = 22, SCENES = 28, LEVEL = 56, LANE = 17, HEADS = 96, GRID = "#8883";
const audio = $("audio");
let shown, levels, lanes, from, to, asked = false;

function clock(seconds) {
  const whole = Math.floor(seconds), two = (n) => String(n).padStart(2, "0");
  return `${Math.floor(whole / 3600)}:${two(Math.floor(whole / 60) % 60)}:${two(whole % 60)}`;
}

function surface(canvas, height) {
  const ratio = window.devicePixelRatio, pen = canvas.getContext("2d");
  canvas.style.height = `${height}px`;
  [canvas.width, canvas.height] = [canvas.clientWidth * ratio, height * ratio];
  pen.scale(ratio, ratio);
  Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle" });
  const ink = getComputedStyle(document.body).color;
  return {
    pen,
    box(x, y, w, h, fill, alpha = 1) {
      Object.assign(pen, { fillStyle: fill, globalAlpha: alpha }).fillRect(x, y, w, h);
    },
    write(text, x, y, room = 999, fill = ink) {
      Object.assign(pen, { fillStyle: fill, globalAlpha: 1 });
      const width = pen.measureText(text).width;
      pen.fillText(width > room ? text.slice(0, Math.max(0, (text.length * room) / width - 2)) + "…" : text, x, y);
    },
  };
}

// The timeline. Drawing costs one pass over the recording, and at most one mark for each pixel of a lane.

const plotWidth = () => $("timeline").clientWidth - LEFT;
const xOf = (seconds) => LEFT + Math.min(1, Math.max(0, (seconds - from) / (to - from))) * plotWidth();
const timeAt = (x) => from + (Math.max(0, x - LEFT) / plotWidth()) * (to - from);
const lanesTop = () => AXIS + SCENES + (levels.length ? LEVEL : 4);

function drawTimeline() {
  const height = lanesTop() + lanes.length * LANE + 4, { box, write } = surface($("timeline"), height);
  const width = plotWidth(), span = to - from, x = (s) => LEFT + Math.min(1, Math.max(0, (s - from) / span)) * width;
  const steps = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400, 604800];
  const step = steps.find((s) => (s / span) * width > 80) || span / 8;
  for (let at = Math.ceil(from / step) * step; at < to; at += step) {
    box(x(at), 4, 1, height, GRID);
    write(clock(at), x(at) + 4, 10);
  }
  const tint = new Array(Math.ceil(width) + 1).fill("#888");
  write("scenes", 0, AXIS + SCENES / 2);
  for (const [start, end, category, name, , , unusual] of shown.scenes) {
    if (end < from || start > to) continue;
    const room = x(end) - x(start);
    box(x(start), AXIS, Math.max(1, room - 1), SCENES - 2, colour(category));
    tint.fill(colour(category), x(start) - LEFT, x(end) - LEFT + 1);
    if (room > 30) write((unusual ? "★ " : "") + name, x(start) + 4, AXIS + SCENES / 2, room - 8, "#fff");
  }
  if (levels.length) write("level", 0, AXIS + SCENES + LEVEL / 2);
  for (let px = 0; levels.length && px < width; px++) {
    const first = Math.floor(2 * (from + (px / width) * span)), last = 2 * (from + ((px + 1) / width) * span);
    let below = levels[Math.min(first, levels.length - 1)];
    for (let n = first; n < last && n < levels.length; n++) below = Math.min(below, levels[n]);
    const tall = Math.max(1, (1 - below / 80) * (LEVEL - 6));
    box(LEFT + px, lanesTop() - 4 - tall, 1, tall, tint[px], 0.45);
  }
  lanes.forEach(([name, events], row) => {
    const y = lanesTop() + row * LANE;
    let drawn = 0;
    box(0, y, LEFT + width, 1, GRID);
    write(name, 0, y + LANE / 2 + 1, LEFT - 8);
    for (const [start, end, , confidence] of events) {
      if (end < from || start > to || x(end) < drawn) continue;
      drawn = Math.max(x(end), x(start) + 2);
      box(x(start), y + 3, drawn - x(start), LANE - 5, tint[Math.floor(x(start) - LEFT)], confidence);
    }
  });
  if (audio.currentTime > from && audio.currentTime < to) box(xOf(audio.currentTime) - 1, 0, 2, height, "#e02020");
}

function redraw() {
  if (!asked) requestAnimationFrame(() => { asked = false; drawTimeline(); });
  asked = true;
}

function look(start, span) {
  span = Math.min(shown.length, Math.max(5, span));
  from = Math.min(shown.length - span, Math.max(0, start));
  to = from + span;
  redraw();
}

function zoom(factor, round = (from + to) / 2) {
  if (factor > 1 || to - from > 5) look(round - (round - from) * factor, (to - from) * factor);
}

function play(seconds) {
  audio.currentTime = seconds;
  audio.play().catch(() => {});  // the `error` event says what to do
  redraw();
}

function show(recording) {
  if (recording === shown) return;
  shown = recording;
  levels = Uint8Array.from(atob(shown.levels), (c) => c.charCodeAt(0));
  const byName = new Map(), total = (events) => events.reduce((sum, [start, end]) => sum + end - start, 0);
  for (const event of shown.events) (byName.get(event[2]) || byName.set(event[2], []).get(event[2])).push(event);
  lanes = [...byName].sort((a, b) => total(b[1]) - total(a[1]));
  document.title = $("name").textContent = shown.name;
  $("summary").textContent = [shown.began && `from ${shown.began}`, clock(shown.length), `${shown.scenes.length} scenes`,
    `${shown.events.length} events`].filter(Boolean).join(" · ");
  $("choice").selectedIndex = data.recordings.indexOf(shown);
  $("missing").hidden = true;
  audio.style.display = shown.audio ? "" : "none";
  if (shown.audio) audio.src = shown.audio;
  look(0, shown.length);
}

function tip(pointer, text) {
  Object.assign($("tip"), { hidden: !text, textContent: text });
  const left = Math.min(pointer.clientX + 14, innerWidth - $("tip").offsetWidth - 20);
  Object.assign($("tip").style, { left: `${left}px`, top: `${pointer.clientY + 14}px` });
}

function about([start, end, , name, effects, , unusual]) {
  const strong = Object.entries(effects).slice(0, 4).map(([effect, share]) => `${effect} ${Math.round(share * 100)}%`);
  return `${name}${unusual ? " (unusual)" : ""}\n${clock(start)} to ${clock(end)}\n${strong.join(", ")}`;
}

let grabbed = null;
$("timeline").onpointerdown = (e) => { grabbed = { x: e.offsetX, from, moved: false }; };
$("timeline").onpointerup = (e) => { if (grabbed && !grabbed.moved) play(timeAt(e.offsetX)); grabbed = null; };
$("timeline").onpointerleave = $("table").onpointerleave = (e) => { grabbed = null; tip(e, ""); };
$("timeline").onpointermove = (e) => {
  if (grabbed && (grabbed.moved ||= Math.abs(e.offsetX - grabbed.x) > 3)) {
    look(grabbed.from - ((e.offsetX - grabbed.x) / plotWidth()) * (to - from), to - from);
  }
  const at = timeAt(e.offsetX), near = (2 * (to - from)) / plotWidth();
  const lane = lanes[Math.floor((e.offsetY - lanesTop()) / LANE)];
  const event = lane && lane[1].find(([start, end]) => start - near <= at && at <= end + near);
  const scene = shown.scenes.find(([start, end]) => start <= at && at < end);
  tip(e, event ? `${event[4]} (${event[3].toFixed(2)})\n${clock(event[0])} to ${clock(event[1])}` : scene ? about(scene) : "");
};
$("timeline").onwheel = (e) => { e.preventDefault(); zoom(e.deltaY > 0 ? 1.3 : 1 / 1.3, timeAt(e.offsetX)); };
$("in").onclick = () => zoom(0.4);
$("out").onclick = () => zoom(2.5);
$("all").onclick = () => look(0, shown.length);
audio.ontimeupdate = redraw;
audio.onerror = () => { $("missing").hidden = false; };
$("pick").onchange = (e) => { audio.src = shown.audio = URL.createObjectURL(e.target.files[0]); $("missing").hidden = true; };

// The table of all recordings' scenes, sorted into its co-clusters.

const rows = data.recordings.flatMap((recording) => recording.scenes.map((scene) => ({ recording, scene })));
rows.sort((a, b) => a.scene[2] - b.scene[2]);
const categories = new Map(), totals = new Map();
rows.forEach(({ scene }, row) => {
  if (!categories.has(scene[2])) categories.set(scene[2], { name: scene[3], first: row, count: 0 });
  categories.get(scene[2]).count++;
  for (const [effect, share] of Object.entries(scene[4])) totals.set(effect, (totals.get(effect) || 0) + share);
});
const grouped = data.groups.flat(), strongest = [...totals].sort((a, b) => b[1] - a[1]).map(([effect]) => effect);
const groups = [...data.groups, strongest.filter((effect) => !grouped.includes(effect)).slice(0, 12)];
const effects = groups.flat(), rowHeight = Math.min(20, 700 / rows.length);

function drawTable() {
  const height = HEADS + rows.length * rowHeight, { pen, box, write } = surface($("table"), height + 2);
  const left = LEFT + 50, cell = Math.min(48, ($("table").clientWidth - left - 60) / effects.length);
  const y = (row) => HEADS + row * rowHeight;
  rows.forEach(({ scene }, row) => effects.forEach((effect, column) => {
    const share = Object.hasOwn(scene[4], effect) ? scene[4][effect] : 0;
    if (share) box(left + column * cell, y(row), cell, rowHeight, colour(scene[2]), Math.min(1, Math.sqrt(share) * 1.1));
  }));
  for (const [id, { name, first, count }] of categories) {
    box(0, y(first), left + effects.length * cell, 1, "#888");
    box(left - 8, y(first), 5, count * rowHeight, colour(id));
    if (count * rowHeight >= 12) write(name, 0, y(first + count / 2), left - 14);
  }
  let column = 0;
  for (const group of groups) {
    box(left + column * cell, HEADS - 6, 1, height, "#888");
    for (const effect of group) {
      pen.save();
      pen.translate(left + (column++ + 0.5) * cell, HEADS - 8);
      pen.rotate(-0.9);
      write(effect, 0, 0, HEADS + 10);
      pen.restore();
    }
  }
}

const rowAt = (e) => rows[Math.floor((e.offsetY - HEADS) / rowHeight)];
$("table").onpointermove = (e) => tip(e, rowAt(e) ? `${rowAt(e).recording.name}\n${about(rowAt(e).scene)}` : "");
$("table").onclick = (e) => { if (rowAt(e)) { show(rowAt(e).recording); play(rowAt(e).scene[5]); } };

for (const [id, { name, count }] of categories) {
  const chip = $("legend").appendChild(document.createElement("span"));
  chip.textContent = `${name} · ${count}`;
  chip.style.background = colour(id);
}
for (const recording of data.recordings) $("choice").add(new Option(recording.name));
$("choice").hidden = data.recordings.length < 2;
$("choice").onchange = (e) => show(data.recordings[e.target.selectedIndex]);
window.onresize = () => { redraw(); drawTable(); };
show(data.recordings[0]);
drawTable();
