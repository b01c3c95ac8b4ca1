// An edit that is not saved yet. It is kept in the browser's tab, so it outlasts a refresh and a new sign-in, and
// is gone from a shared computer once the tab is closed.
import { parse, stringify } from "./json.js";

/** @typedef {{value: import("./json.js").Value, note: string, reply?: number, isLate?: boolean}} Draft a late one can no longer be saved */

/** @type {Map<string, string>} those that the browser had no room for */
const unstored = new Map();
const PREFIX = "tenon draft ";

/** @param {string} id */
const keyOf = (id) => PREFIX + id;

export function hasUnsavedEdits() {
  const ids = [...unstored.keys()];
  try {
    ids.push(...Object.keys(sessionStorage).filter((key) => key.startsWith(PREFIX)).map((key) => key.slice(PREFIX.length)));
  } catch {
    // The browser is set to store nothing.
  }
  return ids.some((id) => !readDraft(id)?.isLate);
}

/** @param {BeforeUnloadEvent} event */
const askBeforeLeaving = (event) => hasUnsavedEdits() && event.preventDefault();
addEventListener("beforeunload", askBeforeLeaving);

/** For when the page must not stay, whatever is unsaved. */
export function reloadWithoutAsking() {
  removeEventListener("beforeunload", askBeforeLeaving);
  location.reload();
}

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
