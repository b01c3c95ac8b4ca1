// Small parts that several screens use.
import { el, fill } from "./dom.js";

const TOAST_MS = 4000;
let toastTimer = 0;

/**
 * Say briefly that something was done.
 * @param {string} text
 */
export function toast(text) {
  const box = /** @type {HTMLElement} */ (document.getElementById("toast"));
  fill(box, text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(box), TOAST_MS);
}

/**
 * Show a count beside a screen's name in the navigation.
 * @param {string} screen
 * @param {number} count
 */
export function setCount(screen, count) {
  const badge = document.querySelector(`nav [data-screen="${screen}"] .count`);
  if (badge) fill(badge, count > 0 && count.toLocaleString("en"));
}

/**
 * An error's message as a sentence.
 * @param {unknown} error
 */
export function sentence(error) {
  const text = error instanceof Error ? error.message : String(error);
  const capital = /^tenon\b/.test(text) ? text : text.charAt(0).toUpperCase() + text.slice(1);
  return /[.?!]$/.test(capital) ? capital : `${capital}.`;
}

/**
 * A command, with a button that copies it.
 * @param {string} text
 */
export function copyable(text) {
  const code = el("code", {}, text);
  function copy() {
    getSelection()?.selectAllChildren(code);
    // A page that is served over plain HTTP has no `navigator.clipboard`.
    if (document.execCommand("copy")) toast("Copied");
  }
  return el("div", { class: "copyable" }, el("pre", {}, code), el("button", { type: "button", onclick: copy }, "Copy"));
}

/**
 * `text` as one word of a shell command.
 * @param {string} text
 */
export function shellWord(text) {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
