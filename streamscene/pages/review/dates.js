// Days are written as 2027-01-31, and are those of the time zone in which `listen` runs.

const DAY_MS = 86400000;

export const isDay = (text) => /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text));
export const dayAfter = (day, days) => new Date(Date.parse(day) + days * DAY_MS).toISOString().slice(0, 10);

export function dayOf(unix, zone) {
  return new Date(unix * 1000).toLocaleDateString("sv", { timeZone: zone ?? undefined }); // Swedish dates are ISO's
}

export function dayWords(day) {
  return new Date(day).toLocaleDateString("en-GB", { timeZone: "UTC", weekday: "short", day: "numeric", month: "short" });
}

export function momentWords(unix, zone) {
  return new Date(unix * 1000).toLocaleString("en-GB", { timeZone: zone ?? undefined, dateStyle: "medium", timeStyle: "short" });
}
