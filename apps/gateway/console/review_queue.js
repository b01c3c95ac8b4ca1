// The list of cases. Its filters go along in a case's address, so "next" stays within them.
import { get } from "./api.js";
import { el, fill } from "./dom.js";
import { readDraft } from "./review_draft.js";
import { go, href, remember } from "./router.js";
import { sentence, setCount } from "./widgets.js";
import { reasonOf } from "./wording.js";

/**
 * @typedef {object} Summary
 * @property {string} id
 * @property {string} time
 * @property {string} workflow
 * @property {string} tenant
 * @property {string} model
 * @property {string} status
 * @property {?string} failure_type
 * @property {"open" | "resolved" | "rejected"} state
 * @property {boolean} audit
 * @property {?string} decided
 * @property {?string} decided_by
 * @property {?string} note
 * @property {string} [preview]
 */

/** @typedef {Record<string, number>} Tally */
/** @typedef {{data: Summary[], total: number, counts: Tally & {workflows: Tally, failure_types: Tally}}} Listing */
/** @typedef {Record<string, string | undefined>} Choices */

const PAGE_SIZE = 25;
const FILTERS = ["workflow", "failure_type", "audit"];
export const STATES = { open: "Open", resolved: "Approved", rejected: "Rejected" };

/** @param {number} count */
const figure = (count) => count.toLocaleString("en");

/** @param {string} time */
export function when(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60000);
  const [count, unit] = minutes < 60 ? [minutes, "minute"] : minutes < 2880 ? [Math.floor(minutes / 60), "hour"] : [Math.floor(minutes / 1440), "day"];
  const text = minutes < 1 ? "just now" : `${count} ${unit}${count === 1 ? "" : "s"} ago`;
  return el("time", { datetime: time, title: new Date(time).toLocaleString() }, text);
}

/** @param {Summary} summary */
export function reasonChip({ audit, failure_type }) {
  return el("span", { class: audit ? "chip" : "chip warning" }, reasonOf(failure_type));
}

/**
 * @param {Choices} choices
 * @param {import("./api.js").Query} more
 * @param {AbortSignal} signal
 * @returns {Promise<Listing>}
 */
async function list(choices, more, signal) {
  const filters = Object.fromEntries(FILTERS.map((name) => [name, choices[name]]));
  const [listing, whole] = await Promise.all([
    get("v1/queue", { query: { ...filters, ...more }, signal }),
    FILTERS.some((name) => choices[name]) && get("v1/queue", { query: { limit: 1 }, signal }),
  ]);
  setCount("review", (whole || listing).counts.open);
  return listing;
}

/**
 * Open the next open case under the same filters, going round to those that were skipped, or else the queue.
 * @param {string} id
 * @param {import("./router.js").Screen} screen
 * @param {boolean} [isShared] someone else has just decided this case, and will be at the next one, so go further
 */
export async function goToNext(id, { query, signal }, isShared = false) {
  const choices = Object.fromEntries(query);
  let next;
  try {
    const { data, total } = await list(choices, { after: id, limit: 1 }, signal);
    const offset = Math.floor((total * (1 + Math.random())) / 2);
    next = (isShared ? (await list(choices, { offset, limit: 1 }, signal)).data[0] : data[0]) ?? (await list(choices, { limit: 1 }, signal)).data[0];
  } catch {
    // The queue's own screen says what is wrong.
  }
  if (!signal.aborted) go(href(next && next.id !== id ? ["review", next.id] : ["review"], query));
}

/**
 * @param {Summary[]} cases
 * @param {Choices} choices
 */
function table(cases, choices) {
  const isOpen = cases[0].state === "open";
  const hasTenants = cases.some(({ tenant }) => tenant !== cases[0].tenant);
  const rows = cases.map((each) => el(
    "tr",
    {},
    el("td", { class: "preview" }, el("a", { href: href(["review", each.id], choices), dir: "auto" }, each.preview?.replace(/\s+/g, " ").trim() || `Case ${each.id}`)),
    el("td", {}, reasonChip(each), isOpen && readDraft(each.id) && el("span", { class: "chip" }, "Unsaved edit")),
    el("td", {}, each.workflow),
    hasTenants && el("td", {}, each.tenant || "—"),
    !isOpen && el("td", {}, each.decided_by ?? "—"),
    el("td", { class: "number soft" }, when(each.decided ?? each.time)),
  ));
  const heads = ["Input", "Reason", "Contract", ...(hasTenants ? ["Tenant"] : []), ...(isOpen ? ["Queued"] : ["Decided by", "Decided"])];
  const head = el("tr", {}, heads.map((text, i) => el("th", { scope: "col", class: i === heads.length - 1 ? "number" : null }, text)));
  return el("table", { class: "table cases" }, el("thead", {}, head), el("tbody", {}, rows));
}

/**
 * @param {Choices} choices
 * @param {number} page
 * @param {number} total
 */
function pager(choices, page, total) {
  const last = Math.ceil(total / PAGE_SIZE);
  /**
   * @param {string} text
   * @param {number} to
   */
  const step = (text, to) => el("button", { type: "button", disabled: to < 1 || to > last, onclick: () => go(href(["review"], { ...choices, page: to > 1 ? to : null })) }, text);
  return el(
    "div",
    { class: "pager" },
    el("span", { class: "soft" }, `${figure((page - 1) * PAGE_SIZE + 1)}–${figure(Math.min(total, page * PAGE_SIZE))} of ${figure(total)}`),
    last > 1 && [step("Previous", page - 1), step("Next", page + 1)],
  );
}

/**
 * @param {Choices} choices
 * @param {Listing} listing
 * @param {keyof typeof STATES} state
 * @param {import("./router.js").Session} session
 */
function nothing(choices, { counts }, state, { key }) {
  if (FILTERS.some((name) => choices[name])) {
    return [el("h2", {}, "No cases match these filters"), el("a", { href: href(["review"], { state: choices.state }) }, "Clear the filters")];
  }
  if (counts.open + counts.resolved + counts.rejected > 0) {
    return [el("h2", {}, state === "open" ? "All done" : `No ${STATES[state].toLowerCase()} cases yet`), state === "open" && el("p", {}, "No case is waiting for a decision.")];
  }
  return [
    el("h2", {}, "Nothing to review yet"),
    el("p", {}, "When no model gives a valid answer, the request can wait here for a person. To turn that on, set ", el("code", {}, "on_failure: review"), " in the contract’s policy."),
    key && el("p", {}, `Your key shows only the cases of “${key.tenant}”, in the contracts that it was given. If you expected some, ask whoever gave it to you.`),
  ];
}

/** @param {import("./router.js").Screen} screen */
export async function showQueue({ root, query, signal, session }) {
  /** @type {Choices} */
  let choices = Object.fromEntries(query);
  const state = choices.state === "resolved" || choices.state === "rejected" ? choices.state : "open";

  /**
   * @param {string} name
   * @param {string} label
   * @param {string[][]} options each a value and its text
   */
  function filter(name, label, options) {
    const chosen = choices[name] ?? "";
    if (!options.some(([value]) => value === chosen)) options.push([chosen, `${name === "failure_type" ? reasonOf(chosen) : chosen} (0)`]);
    const select = el("select", { id: `filter-${name}`, onchange }, options.map(([value, text]) => el("option", { value, selected: value === chosen }, text)));
    async function onchange() {
      choices = { ...choices, [name]: select.value, page: undefined };
      try {
        await draw();
        document.getElementById(select.id)?.focus();
      } catch (error) {
        root.append(el("p", { class: "notice danger", role: "alert" }, sentence(error)));
      }
    }
    return el("label", {}, label, select);
  }

  /** @returns {Promise<void>} */
  async function draw() {
    const asked = choices;
    const page = /^[1-9]\d{0,6}$/.test(choices.page ?? "") ? Number(choices.page) : 1;
    const listing = await list(choices, { state, order: state === "open" ? "oldest" : "newest", limit: PAGE_SIZE, offset: (page - 1) * PAGE_SIZE, preview: "true" }, signal);
    const { data, total, counts } = listing;
    if (asked !== choices) return;
    const lastPage = Math.max(1, Math.ceil(total / PAGE_SIZE));
    if (page > lastPage) {
      choices = { ...choices, page: String(lastPage) };
      return draw();
    }
    remember(href(["review"], choices));
    const reasons = Object.entries(counts.failure_types).sort((a, b) => b[1] - a[1]);
    const tabs = Object.entries(STATES).map(([name, text]) => el(
      "a",
      { href: href(["review"], { ...choices, page: null, state: name === "open" ? null : name }), "aria-current": name === state ? "true" : null },
      text, " ", el("b", {}, figure(counts[name])),
    ));
    fill(
      root,
      el("div", { class: "heading" }, el("h1", {}, "Review"), state === "open" && data.length > 0 && el("a", { class: "button primary", href: href(["review", data[0].id], choices) }, "Start reviewing")),
      el(
        "div",
        { class: "heading" },
        el("div", { class: "tabs", role: "group", "aria-label": "State" }, tabs),
        el(
          "div",
          { class: "toolbar" },
          filter("workflow", "Contract", [["", "All contracts"], ...Object.entries(counts.workflows).map(([name, count]) => [name, `${name} (${figure(count)})`])]),
          filter("failure_type", "Reason", [["", "Any reason"], ...reasons.map(([code, count]) => [code, `${reasonOf(code)} (${figure(count)})`])]),
          filter("audit", "Audits", [["", "Included"], ["true", "Only audits"], ["false", "Left out"]]),
        ),
      ),
      data.length ? el("div", { class: "card queue" }, table(data, choices), pager(choices, page, total)) : el("div", { class: "card blank" }, nothing(choices, listing, state, session)),
    );
  }
  await draw();
}
