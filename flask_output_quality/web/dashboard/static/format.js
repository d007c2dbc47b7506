// Figures and times as text. Times are UTC, as the API's dates are.

const NONE = "–";
export const DAY_MS = 86_400_000;

const utc = (options) => new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...options });
const DAY = { day: "numeric", month: "short" };
const CLOCK = { hour: "2-digit", minute: "2-digit" };
const formats = {
  day: utc(DAY),
  weekday: utc({ weekday: "short", ...DAY }),
  clock: utc(CLOCK),
  minute: utc({ ...DAY, ...CLOCK }),
  second: utc({ ...DAY, year: "numeric", ...CLOCK, second: "2-digit" }),
};
const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });
const AMOUNT = new Intl.NumberFormat("en", {
  maximumFractionDigits: 2,
  maximumSignificantDigits: 2,
  roundingPriority: "morePrecision",
});

export const time = (moment, precision = "minute") => formats[precision].format(new Date(moment));

export const dateRange = (from, until) => formats.day.formatRange(new Date(from), new Date(until));

export const timeRange = (from, until) => formats.minute.formatRange(new Date(from), new Date(until));

export const isoDate = (moment) => new Date(moment).toISOString().slice(0, 10);

export const score = (value) => value?.toFixed(3) ?? NONE;

export const count = (value) => value?.toLocaleString("en") ?? NONE;

export const compact = (value) => (value == null ? NONE : COMPACT.format(value));

export function duration(ms) {
  if (ms == null) return NONE;
  return ms < 1000 ? `${Math.round(ms)} ms` : `${Number((ms / 1000).toFixed(1))} s`;
}

/** In the currency of the prices. */
export const amount = (value) => (value == null ? NONE : AMOUNT.format(value));

/** Of nothing there is no share. */
export const shareOf = (part, whole) => (whole ? (part ?? 0) / whole : null);

export const counted = (value, one, many = `${one}s`) =>
  `${count(value)} ${value === 1 ? one : many}`;

export function percent(share) {
  if (share == null || Number.isNaN(share)) return NONE;
  if (share > 0.999 && share < 1) return ">99.9%";
  return share > 0 && share < 0.001 ? "<0.1%" : `${(share * 100).toFixed(Number.isInteger(share) ? 0 : 1)}%`;
}

/** "too_large" becomes "Too large". */
export const label = (key) => key.charAt(0).toUpperCase() + key.slice(1).replaceAll("_", " ");

export const replies = (value) => counted(value, "reply", "replies");

/** The API's messages are clauses. */
export const sentence = (clause) =>
  clause.replace(/^[a-z]+ /, label) + (/[.?]$/.test(clause) ? "" : ".");
