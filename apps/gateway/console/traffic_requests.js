// The requests behind a figure of the Traffic screen, and one request's attempts.
import { el, fill } from "./dom.js";
import { href } from "./router.js";
import { address, describeScope, load, pick, SCOPE, showTime, tenantName } from "./traffic_scope.js";

/** @typedef {import("./router.js").Screen} Screen */
/** @typedef {import("./dom.js").Child} Child */
/** @typedef {Record<string, any>} Row a row of the log, or one of its attempts */

const PAGE = 50;
const FAULTS_SHOWN = 3;
/** What narrows a list within the screen's scope, and its name for people. */
const SEARCH = { of: "Contract", version: "Version", model: "Model", status: "Status", path: "Field", code: "Error", from: "From", to: "Until" };
const LIST = [...SCOPE, ...Object.keys(SEARCH), "offset"];

/** @type {Record<string, string[]>} each status's name and tone */
const STATUSES = {
  ok: ["Valid", "success"],
  invalid: ["Invalid", "danger"],
  truncated: ["Cut", "warning"],
  refusal: ["Refusal", "warning"],
  provider_error: ["Provider error", "danger"],
  rejected: ["Refused by tenon", "danger"],
  cancelled: ["Cancelled", ""],
};

/** @type {Record<string, string>} */
const KINDS = {
  first: "First call",
  retry: "Retry",
  repair: "Repair",
  step_down: "Weaker mode",
  adapt: "Adapted call",
  fallback: "Fallback",
  vote: "Vote",
};

/** @param {Row} row */
function statusChip({ status, mode }) {
  const [name, tone] = STATUSES[status] ?? [status, ""];
  return el("span", { class: `chip ${tone}` }, status === "ok" && mode === "text" ? "Answered" : name);
}

/** @param {number} count */
const showCount = (count) => count.toLocaleString("en");
/** @param {?number} ms */
const showMs = (ms) => (ms == null ? "-" : ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`);
/** @param {string} path */
const fieldName = (path) => path || "(the whole answer)";
/** @param {Row} row */
const modelOf = ({ provider, model }) => (model ? `${provider}/${model}` : "-");
/** @param {Row} row */
const contractOf = (row) => (row.workflow ? `${row.workflow}@${row.schema_version}` : "-");
/** @type {(row: Row) => Row[]} */
const attemptsOf = (row) => (Array.isArray(row.attempts) ? row.attempts : []);

/**
 * What these calls are known to have cost. One that the provider turned down is free.
 * @param {Row[]} calls
 * @param {boolean} [cutShort]
 */
function showCost(calls, cutShort = false) {
  const known = calls.reduce((sum, call) => sum + (call.cost_usd ?? 0), 0);
  const isFree = (/** @type {Row} */ call) => call.status === "provider_error" && call.input_tokens === 0;
  const isBound = cutShort || calls.some((call) => call.aborted || call.usage_complete === false || (call.cost_usd == null && !isFree(call)));
  if (isBound && !known) return "-";
  const digits = known >= 1 ? { minimumFractionDigits: 2, maximumFractionDigits: 2 } : { maximumSignificantDigits: 3 };
  return `${isBound ? "≥" : ""}$${known.toLocaleString("en", digits)}`;
}

/** @param {Row} row */
function requestCost(row) {
  return showCost(attemptsOf(row).length ? attemptsOf(row) : [row], row.status === "cancelled");
}

/**
 * A few words on the way that a request took, or else on what went wrong with `model`.
 * @param {Row} row
 * @param {?string} model
 */
function course(row, model) {
  const attempts = attemptsOf(row);
  const faults = attempts
    .filter((attempt) => modelOf(attempt) === model)
    .flatMap((attempt) => attempt.errors ?? [])
    .map(({ path, code }) => `${path} ${code}`.trim());
  const steps = new Set(attempts.slice(1).map(({ kind }) => (KINDS[kind] ?? kind).toLowerCase()));
  if (faults.length) return [...new Set(faults)].slice(0, FAULTS_SHOWN).join(", ");
  if (row.cached) return "from the cache";
  if (steps.size) return `${attempts.length} calls: ${[...steps].join(", ")}`;
  return row.failure_type ?? "";
}

/**
 * @param {string} name
 * @param {string} value
 */
function searchValue(name, value) {
  if (name === "from" || name === "to") return showTime(value);
  if (name === "status") return STATUSES[value]?.[0] ?? value;
  return name === "path" ? fieldName(value) : value;
}

/** @param {URLSearchParams} query */
function searchChips(query) {
  const chips = Object.entries(SEARCH).flatMap(([name, title]) => {
    const value = query.get(name);
    if (value === null) return [];
    const wider = address(["requests"], pick(query, LIST, [[name, null], ["offset", null]]));
    const remove = el("a", { href: wider, "aria-label": `Remove the filter ${title}` }, "×");
    return [el("li", {}, el("span", { class: "soft" }, title), searchValue(name, value), remove)];
  });
  return chips.length > 0 && el("ul", { class: "search" }, chips);
}

/**
 * @param {URLSearchParams} query
 * @param {Row[]} rows
 * @param {boolean} withTenant
 */
function requestTable(query, rows, withTenant) {
  /** @param {Row} row */
  const link = (row) => el("a", { href: address(["requests", row.id], pick(query, LIST, [["at", row.time]])) }, showTime(row.time));
  /** @type {[string, string, (row: Row) => Child][]} */
  const all = [
    ["Time (UTC)", "when", link],
    ["In the end", "result", statusChip],
    ["Tenant", "", (row) => tenantName(row.tenant)],
    ["Contract", "", contractOf],
    ["Last model", "", modelOf],
    ["On the way", "soft", (row) => course(row, query.get("model"))],
    ["Latency", "number", (row) => showMs(row.latency_ms)],
    ["Cost", "number", requestCost],
  ];
  const columns = all.filter(([title]) => withTenant || title !== "Tenant");
  return el(
    "table",
    { class: "table requests" },
    el("thead", {}, el("tr", {}, columns.map(([title, kind]) => el("th", { class: kind }, title)))),
    el("tbody", {}, rows.map((row) => el("tr", {}, columns.map(([, kind, cell]) => el("td", { class: kind }, cell(row)))))),
  );
}

/**
 * @param {URLSearchParams} query
 * @param {number} shown
 * @param {number} total
 */
function pager(query, shown, total) {
  const offset = Number(query.get("offset"));
  /** @type {(name: string, to: number) => Child} */
  const step = (name, to) =>
    el("a", { class: "button", href: address(["requests"], pick(query, LIST, [["offset", to > 0 ? String(to) : null]])) }, name);
  return el(
    "div",
    { class: "pages" },
    el("span", { class: "soft" }, shown > 0 && `${showCount(offset + 1)} to ${showCount(offset + shown)} of ${showCount(total)}`),
    offset > 0 && step("Newer", offset - PAGE),
    offset + shown < total && step("Older", offset + PAGE),
  );
}

/**
 * @param {string} to
 * @param {string} name
 */
const backLink = (to, name) => el("a", { class: "back", href: to }, `← ${name}`);

/** @param {Screen} screen */
export async function requestList({ root, query, signal, session }) {
  const asked = pick(query, [...SCOPE, "version", "model", "status", "path", "code", "offset"], [["limit", String(PAGE)]]);
  for (const [narrow, wide] of [["of", "workflow"], ["from", "since"], ["to", "before"]]) {
    const value = query.get(narrow);
    if (value !== null) asked.set(wide, value);
  }
  /** @type {{total: number, data: Row[]}} */
  const { total, data } = await load("v1/requests", asked, signal);
  const withTenant = (!session.key || session.key.monitor) && data.some((row) => row.tenant);
  fill(
    root,
    backLink(address([], pick(query, SCOPE)), "Traffic"),
    el("div", { class: "heading" }, el("h1", {}, `${showCount(total)} request${total === 1 ? "" : "s"}`), el("p", { class: "soft" }, describeScope(query))),
    searchChips(query),
    el(
      "section",
      { class: "card" },
      data.length ? requestTable(query, data, withTenant) : el("p", { class: "soft" }, "No request matches."),
      pager(query, data.length, total),
    ),
  );
}

/** @param {Row} attempt */
function attemptItem(attempt) {
  /** @type {Row[]} */
  const errors = attempt.errors ?? [];
  const facts = [
    `${attempt.mode} mode`,
    attempt.http_status && `HTTP ${attempt.http_status}`,
    showMs(attempt.latency_ms),
    attempt.input_tokens > 0 && `${showCount(attempt.input_tokens)} tokens in, ${showCount(attempt.output_tokens)} out`,
    showCost([attempt]) === "-" ? "cost unknown" : showCost([attempt]),
    attempt.confidence != null && `confidence ${attempt.confidence}`,
    attempt.doubt && `turned down for ${attempt.doubt}`,
    attempt.aborted && "stopped early",
    attempt.breaker && `circuit breaker ${attempt.breaker}`,
  ];
  const atField = attempt.status === "invalid";
  return el(
    "li",
    {},
    el("h3", {}, KINDS[attempt.kind] ?? attempt.kind, el("span", { class: "model" }, modelOf(attempt)), statusChip(attempt)),
    el("p", { class: "soft" }, facts.filter(Boolean).join(" · ")),
    errors.map(({ path, code }) => el("p", { class: "error" }, atField && [el("code", {}, fieldName(path)), " "], code)),
  );
}

/**
 * @param {Screen} screen
 * @param {string} id
 */
export async function requestPage({ root, query, signal }, id) {
  // SQLite has no index of the ids, and searches back from `before`.
  const at = Date.parse(query.get("at") ?? "");
  const hint = pick(query, [], [["before", at ? new Date(at + 1).toISOString() : null]]);
  /** @type {Row} */
  const row = await load(`v1/requests/${encodeURIComponent(id)}`, hint, signal);
  const attempts = attemptsOf(row);
  const facts = [
    ["Time", `${showTime(row.time)} UTC`],
    ["Contract", row.workflow && contractOf(row)],
    ["Tenant", row.tenant],
    ["User", row.user],
    ["Sent by", row.origin],
    ["Error", row.failure_type],
    ["Answered as", row.response_model],
    ["Latency", showMs(row.latency_ms)],
    ["Cost", requestCost(row)],
    ["Trace", row.trace_id],
  ].filter(([, value]) => value);
  const none = row.cached ? "The answer came from the cache." : row.status === "cancelled" ? "The caller left before any call ended." : "No model was asked.";
  fill(
    root,
    backLink(address(["requests"], pick(query, LIST)), "Requests"),
    el(
      "div",
      { class: "heading" },
      el("h1", {}, "Request ", el("code", {}, row.id), statusChip(row)),
      row.review_id && el("a", { class: "button", href: href(["review", row.review_id]) }, "Open its case"),
    ),
    el("dl", { class: "card facts" }, facts.map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value)))),
    el(
      "section",
      { class: "card" },
      el("h2", {}, "Attempts"),
      attempts.length ? el("ol", { class: "attempts" }, attempts.map(attemptItem)) : el("p", {}, none),
      el("small", {}, "The log keeps no prompt or answer."),
    ),
  );
}
