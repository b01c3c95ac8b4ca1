// The Traffic screen. The gateway draws its figures and charts, with the code of `report --html`.
import { el, fill } from "./dom.js";
import { firstRequest } from "./first_request.js";
import { go } from "./router.js";
import { requestList, requestPage } from "./traffic_requests.js";
import { address, ALL_TIME, DEFAULT_PERIOD, load, PERIODS, pick, SCOPE, showTime, tenantName } from "./traffic_scope.js";

/** @typedef {import("./router.js").Screen} Screen */

const DATES = "dates";
const DAY_MS = 86_400_000;

/** The control that changed the address, which gets the focus again on the new page. */
let changed = "";

/**
 * @param {Screen} screen
 * @param {string} control
 * @param {[string, ?string][]} changes
 */
function change({ query }, control, changes) {
  changed = control;
  go(address([], pick(query, SCOPE, changes)));
}

/**
 * @param {string} title
 * @param {[?string, string][] | string[][]} options each a value and its name
 * @param {?string} chosen
 * @param {(value: ?string) => void} choose
 */
function menu(title, options, chosen, choose) {
  /** @type {HTMLSelectElement} */
  const select = el(
    "select",
    { name: title, "aria-label": title, onchange: () => choose(options[select.selectedIndex][0]) },
    options.map(([value, name]) => el("option", { selected: value === chosen }, name)),
  );
  return el("label", {}, title, select);
}

/**
 * @param {number} ms
 * @returns {string} empty if `ms` is no time
 */
function dayOf(ms) {
  return Number.isNaN(ms) ? "" : new Date(ms).toISOString().slice(0, 10);
}

/**
 * The last day is included, so `before` is the day after it.
 * @param {Screen} screen
 */
function dates(screen) {
  const { query } = screen;
  const from = el("input", { type: "date", required: true, value: dayOf(Date.parse(query.get("since") ?? "")) });
  const to = el("input", { type: "date", value: dayOf(Date.parse(query.get("before") ?? "") - 1) });
  /** @param {Event} event */
  function show(event) {
    event.preventDefault();
    change(screen, "show", [["since", from.value], ["before", dayOf(to.valueAsNumber + DAY_MS) || null]]);
  }
  return el(
    "form",
    { class: "toolbar", onsubmit: show },
    el("label", {}, "From", from),
    el("label", {}, "To", to),
    el("button", { name: "show" }, "Show"),
  );
}

/** @param {Screen} screen */
function periodControls(screen) {
  const { query } = screen;
  const since = query.get("since") ?? DEFAULT_PERIOD;
  const hasDates = query.has("before") || (since !== ALL_TIME && since.includes("-"));
  const isListed = hasDates || PERIODS.some(([value]) => value === since);
  const options = [...PERIODS, ...(isListed ? [] : [[since, `Last ${since}`]]), [DATES, "Choose dates"]];
  const choose = (/** @type {?string} */ value) =>
    change(screen, "Period", [["since", value === DATES ? dayOf(Date.now() - 7 * DAY_MS) : value], ["before", null]]);
  return [menu("Period", options, hasDates ? DATES : since, choose), hasDates && dates(screen)];
}

/**
 * @param {Screen} screen
 * @param {string} title
 * @param {string} key
 * @param {string[]} names
 * @param {(name: string) => string} [show]
 */
function nameMenu(screen, title, key, names, show = String) {
  const chosen = screen.query.get(key);
  const listed = chosen === null || names.includes(chosen) ? names : [...names, chosen];
  /** @type {[?string, string][]} */
  const options = [[null, `All ${title.toLowerCase()}s`]];
  for (const name of listed) options.push([name, show(name)]);
  return menu(title, options, chosen, (value) => change(screen, title, [[key, value]]));
}

/**
 * What a person opens or closes is kept in the history's entry, so it outlasts a refresh.
 * @param {HTMLDetailsElement} details
 */
function rememberOpen(details) {
  const key = `${details.closest("section")?.querySelector("h2")?.textContent} ${details.firstChild?.textContent}`;
  details.open = history.state?.[key] ?? details.open;
  details.firstChild?.addEventListener("click", () => history.replaceState({ ...history.state, [key]: !details.open }, ""));
}

/**
 * The gateway has escaped every name in `html`, and the page's policy runs no script from it.
 * @param {Screen} screen
 * @param {string} html
 */
function figures({ query, signal }, html) {
  const box = el("div", { class: "report" });
  box.innerHTML = html;
  for (const placed of /** @type {NodeListOf<HTMLElement>} */ (box.querySelectorAll("[data-style]"))) {
    placed.style.cssText = placed.dataset.style ?? "";
  }
  const list = address(["requests"], pick(query, SCOPE));
  for (const link of /** @type {NodeListOf<HTMLAnchorElement>} */ (box.querySelectorAll("a[data-requests]"))) {
    link.href = `${list}${list.includes("?") ? "&" : "?"}${link.dataset.requests?.slice(0, -1)}`;
    if (link.matches(".bar")) link.tabIndex = -1; // there are hundreds
  }
  box.querySelectorAll("details").forEach(rememberOpen);
  // The report's rules are written for a page of its own, so they hold only while it is shown.
  const style = /** @type {HTMLLinkElement} */ (document.getElementById("report-style"));
  style.media = "all";
  signal.addEventListener("abort", () => (style.media = "not all"));
  return box;
}

/** @param {Screen} screen */
async function noTraffic(screen) {
  const ever = pick(screen.query, SCOPE, [["since", ALL_TIME], ["before", null]]);
  const { data } = await load("v1/requests", pick(ever, SCOPE, [["limit", "1"]]), screen.signal);
  if (!data.length) return firstRequest(screen);
  return el(
    "section",
    { class: "card blank" },
    el("h2", {}, "No requests in this period"),
    el("p", {}, `The latest one came on ${showTime(data[0].time)} UTC. `, el("a", { href: address([], ever) }, "Show all time")),
  );
}

/** @param {Screen} screen */
async function overview(screen) {
  const { root, query, signal, session } = screen;
  const scope = pick(query, SCOPE);
  const focused = changed;
  changed = "";
  fill(root, el("div", { class: "heading" }, el("h1", {}, "Traffic")));
  /** @type {{html: string, workflows: string[], tenants: string[]}} */
  const { html, workflows, tenants } = await load("v1/traffic", scope, signal);
  const choosesTenant = session.key ? session.key.monitor : query.has("tenant") || tenants.some(Boolean);
  const toolbar = el(
    "div",
    { class: "toolbar" },
    periodControls(screen),
    nameMenu(screen, "Contract", "workflow", workflows),
    choosesTenant && nameMenu(screen, "Tenant", "tenant", tenants, tenantName),
    el("button", { type: "button", name: "refresh", onclick: () => change(screen, "refresh", []) }, "Refresh"),
    html && el("a", { class: "button", href: address(["requests"], scope) }, "All requests"),
  );
  signal.throwIfAborted();
  fill(root, el("div", { class: "heading" }, el("h1", {}, "Traffic"), toolbar), html ? figures(screen, html) : await noTraffic(screen));
  /** @type {?HTMLElement} */ (toolbar.querySelector(`[name="${focused}"]`))?.focus();
}

/** @param {Screen} screen */
export default async function traffic(screen) {
  const [page, id] = screen.path;
  if (page !== "requests") await overview(screen);
  else if (id) await requestPage(screen, id);
  else await requestList(screen);
}
