// Numbers and times in words.

export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
export const lengthOf = (item) => item.end_s - item.start_s;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

const two = (number) => String(number).padStart(2, "0");

/** 4:05, or 1:04:05. */
export function elapsed(seconds) {
  const whole = Math.floor(seconds + 0.001);
  const hours = Math.floor(whole / 3600);
  const minutes = Math.floor(whole / 60) % 60;
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

/** 1.5 s, 4 min 5 s, or 2 h 10 min. */
export function duration(seconds) {
  if (seconds < 59.95) return `${Number(seconds.toFixed(1))} s`;
  const whole = Math.round(seconds);
  if (whole < 3600) return `${Math.floor(whole / 60)} min${whole % 60 ? ` ${whole % 60} s` : ""}`;
  const minutes = Math.round(seconds / 60);
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
}

/** A clock tells a timeline's seconds in words. Its ticks are round at `phase_s` before the start. */
export const ELAPSED_CLOCK = { phase_s: 0, at: elapsed, tick: elapsed };

const DAY_S = 86400;

/** The clock of a timeline with a known start. One of over a day also names the day. */
export function wallClock(origin_unix, zone, length_s) {
  const format = (options) => {
    const formatter = new Intl.DateTimeFormat("en-GB", { timeZone: zone ?? undefined, hourCycle: "h23", ...options });
    return (seconds) => formatter.format((origin_unix + seconds) * 1000);
  };
  const day = format({ day: "numeric", month: "short" });
  const toMinute = format({ hour: "2-digit", minute: "2-digit" });
  const toSecond = format({ hour: "2-digit", minute: "2-digit", second: "2-digit" });
  const [hours, minutes, seconds] = toSecond(0).split(":").map(Number);
  const hasDays = length_s > DAY_S + 3600;
  return {
    phase_s: hours * 3600 + minutes * 60 + seconds + (origin_unix % 1),
    at: (at_s) => (hasDays ? `${day(at_s)} ${toSecond(at_s)}` : toSecond(at_s)),
    tick(at_s, step_s) {
      if (step_s >= DAY_S) return day(at_s + 3600); // still that day after the clocks have changed
      if (step_s < 60) return toSecond(at_s + 0.001);
      const time = toMinute(at_s + 0.001);
      return hasDays && time === "00:00" ? day(at_s + 0.001) : time;
    },
    date: format({ weekday: "short", day: "numeric", month: "short", year: "numeric" }),
  };
}
