// Formats numbers and times for display.

const DATE_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const TWO_DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });
const COMPACT = new Intl.NumberFormat("en", {
  notation: "compact",
  compactDisplay: "long",
  maximumSignificantDigits: 2,
});
const PERCENT = new Intl.NumberFormat("en", { style: "percent", maximumFractionDigits: 1 });
const MIN_DISPLAYED_RATE = 1e-12;

export const formatDateTime = (iso) => DATE_TIME.format(new Date(iso));
export const formatInteger = (value) => value.toLocaleString("en");
export const formatCount = (value, noun) => `${formatInteger(value)} ${noun}${value === 1 ? "" : "s"}`;
export const formatScore = (value) => value?.toFixed(2) ?? "–";
export const formatPercent = (rate) => (rate === null ? "–" : PERCENT.format(rate));

export function formatDuration(seconds) {
  if (seconds < 120) return formatCount(Math.ceil(seconds), "second");
  return seconds < 7200
    ? formatCount(Math.ceil(seconds / 60), "minute")
    : formatCount(Math.ceil(seconds / 3600), "hour");
}

/** 0.001 is "1 in 1,000". */
export function formatOneIn(rate) {
  if (rate < MIN_DISPLAYED_RATE) return "Almost none";
  if (rate > 0.5) return formatPercent(rate);
  return `1 in ${(rate > 1e-6 ? TWO_DIGITS : COMPACT).format(1 / rate)}`;
}

/** A JSON value on one line. */
export function formatJson(value) {
  if (value === null) return "none";
  if (Array.isArray(value)) return value.map(formatJson).join(", ") || "none";
  if (typeof value === "number") return String(Number(value.toPrecision(6)));
  if (typeof value !== "object") return String(value);
  return Object.entries(value)
    .map(([name, item]) => `${name} ${item?.constructor === Object ? `(${formatJson(item)})` : formatJson(item)}`)
    .join(" · ");
}
