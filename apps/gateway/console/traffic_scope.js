// The period, contract and tenant that every Traffic page shares. Unlike elsewhere, an empty value
// counts here: it is the command line's tenant, or the path of the whole answer.
import { get } from "./api.js";
import { href } from "./router.js";

export const SCOPE = ["since", "before", "workflow", "tenant"];
export const ALL_TIME = "1970-01-02";
export const DEFAULT_PERIOD = "7d";
export const PERIODS = [
  ["1h", "Last hour"],
  ["24h", "Last 24 hours"],
  [DEFAULT_PERIOD, "Last 7 days"],
  ["30d", "Last 30 days"],
  ["90d", "Last 90 days"],
  [ALL_TIME, "All time"],
];

/**
 * The members of `query` that have one of `names`, with `changes`, in which null removes one.
 * @param {URLSearchParams} query
 * @param {string[]} names
 * @param {Iterable<[string, ?string]>} [changes]
 */
export function pick(query, names, changes = []) {
  const picked = new URLSearchParams([...query].filter(([name]) => names.includes(name)));
  for (const [name, value] of changes) {
    if (value === null) picked.delete(name);
    else picked.set(name, value);
  }
  return picked;
}

/**
 * @param {string[]} path below the Traffic screen
 * @param {URLSearchParams} query
 */
export function address(path, query) {
  return href(["traffic", ...path]) + (query.size ? `?${query}` : "");
}

/**
 * @param {string} route
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 */
export function load(route, query, signal) {
  return get(`${route}?${query}`, { signal });
}

/** @param {string} tenant */
export function tenantName(tenant) {
  return tenant || "(no tenant)";
}

/**
 * "Jan 31 09:30:05" in UTC, as the charts have it.
 * @param {string} time
 */
export function showTime(time) {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return time;
  const day = date.toLocaleDateString("en", { month: "short", day: "numeric", timeZone: "UTC" });
  return `${day} ${date.toISOString().slice(11, 19)}`;
}

/**
 * The scope in words, for a page that has no controls for it.
 * @param {URLSearchParams} query
 */
export function describeScope(query) {
  const since = query.get("since") ?? DEFAULT_PERIOD;
  const tenant = query.get("tenant");
  const start = PERIODS.find(([value]) => value === since)?.[1] ?? `${since.includes("-") ? "Since" : "Last"} ${since}`;
  const period = query.has("before") ? `${start}, before ${query.get("before")}` : start;
  return [period, query.get("workflow"), tenant !== null && tenantName(tenant)].filter(Boolean).join(" · ");
}
