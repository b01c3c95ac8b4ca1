// An edit that is not saved yet. It is kept in the browser's tab, so it outlasts a refresh and a new sign-in, and
// is gone from a shared computer once the tab is closed.
import { parse, stringify } from "./json.js";

/** @typedef {{value: import("./json.js").Value, note: string, reply?: number}} Draft */

/** @type {Map<string, string>} those that the browser had no room for */
const unstored = new Map();
addEventListener("beforeunload", (event) => unstored.size > 0 && event.preventDefault());

/** @param {string} id */
const keyOf = (id) => `tenon draft ${id}`;

/**
 * @param {string} id
 * @param {Draft} draft
 */
export function saveDraft(id, draft) {
  const text = JSON.stringify({ ...draft, value: stringify(draft.value, "draft") });
  dropDraft(id);
  try {
    sessionStorage.setItem(keyOf(id), text);
  } catch {
    unstored.set(id, text);
  }
}

/**
 * @param {string} id
 * @returns {Draft | undefined}
 */
export function readDraft(id) {
  try {
    const draft = JSON.parse(unstored.get(id) ?? sessionStorage.getItem(keyOf(id)) ?? "");
    return { ...draft, value: parse(draft.value, "draft") };
  } catch {
    return undefined;
  }
}

/** @param {string} id */
export function dropDraft(id) {
  unstored.delete(id);
  try {
    sessionStorage.removeItem(keyOf(id));
  } catch {
    // The browser is set to store nothing.
  }
}
