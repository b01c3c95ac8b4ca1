// What is open lives in the address, as in #/review/ID?state=open, so a refresh keeps it.
import { withQuery } from "./api.js";

/**
 * @typedef {object} Session
 * @property {boolean} signed_in
 * @property {boolean} serves false under `tenon ui`, which calls no model
 * @property {?{id: string, name?: string, tenant: string, monitor: boolean, reviewer: boolean}} key null without keys
 */

/**
 * What a screen's function is given. It is called again, with a new `root`, whenever the address changes.
 * @typedef {object} Screen
 * @property {HTMLElement} root empty, and already in the page
 * @property {string[]} path what follows the screen's name
 * @property {URLSearchParams} query
 * @property {AbortSignal} signal aborted when the screen is left
 * @property {Session} session
 */

/**
 * The address of a place in the console.
 * @param {string[]} path
 * @param {import("./api.js").Query} [query]
 */
export function href(path, query) {
  return withQuery(`#/${path.map(encodeURIComponent).join("/")}`, query);
}

/** @param {string} address */
export function go(address) {
  if (address === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = address;
}

/**
 * Change the address without drawing the screen again.
 * @param {string} address
 */
export function remember(address) {
  history.replaceState(null, "", address);
}

/** @param {string} part */
function decode(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part; // a link that was cut short
  }
}

export function currentPlace() {
  const [path, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  return { path: path.split("/").filter(Boolean).map(decode), query: new URLSearchParams(query.join("?")) };
}
