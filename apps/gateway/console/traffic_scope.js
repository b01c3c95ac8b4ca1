// The period, contract and tenant that every Traffic page shares. Unlike elsewhere, an empty value
// counts here: it is the command line's tenant, or the path of the whole answer.
import { get } from "./api.js";
import { href } from "./router.js";

export const SCOPE = ["since", "before", "workflow", "tenant"];
export const ALL_TIME = "1970-01-02";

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
