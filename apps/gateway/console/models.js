// The Models screen: each contract's models as the gate sees them.
import { get } from "./api.js";
import { el, fill } from "./dom.js";
import { meaningOf } from "./model_states.js";
import { currentPlace, go, href, remember } from "./router.js";
import { copyable, sentence } from "./widgets.js";

/** @typedef {import("./model_states.js").Contract} Contract */
/** @typedef {import("./model_states.js").Model} Model */

const COLUMNS = ["Tests passed", "Median time", "Per valid answer", "Tested"];
const ABILITIES = {
  supports_strict_schema: "Strict schema",
  supports_tool_calling: "Tool calling",
  supports_streaming_structured_output: "Streaming",
  refusal_signal_normalized: "Refusal signal",
};
/** @type {Record<string, string>} */
const ORDERS = { listed: "in the listed order", cheapest: "cheapest first", fastest: "fastest first" };

/**
 * @param {?number} figure
 * @param {(figure: number) => string} show
 */
const known = (figure, show) => (figure == null ? "–" : show(figure));

/** Only all gives 100%. @param {?number} rate */
const percent = (rate) => known(rate, (it) => `${it === 1 ? 100 : Math.min(99.9, Math.round(it * 1000) / 10)}%`);

/** @param {?number} ms */
const duration = (ms) => known(ms, (it) => (it < 1000 ? `${it} ms` : `${(it / 1000).toFixed(1)} s`));

/** @param {?number} usd */
const dollars = (usd) => known(usd, (it) => `$${it >= 0.1 ? it.toFixed(2) : it.toLocaleString("en", { maximumSignificantDigits: 2 })}`);

/** @param {Record<string, any>} record */
function figures(record) {
  const tested = record.tested_at && new Date(record.tested_at);
  return [
    record.samples ? [`${record.passed} of ${record.samples}`, el("span", { class: "meter" }, el("i", { style: { width: `${record.pass_rate * 100}%` } }))] : "–",
    duration(record.latency_p50_ms),
    dollars(record.cost_per_valid_usd),
    tested ? el("time", { datetime: record.tested_at, title: tested.toLocaleString() }, tested.toLocaleDateString("en", { dateStyle: "medium" })) : "–",
  ];
}

/** @param {Record<string, any>} record */
function details(record) {
  const [low, high] = record.pass_rate_interval ?? [];
  const facts = [
    ["Pass rate", low == null ? "–" : `${percent(record.pass_rate)}, likely ${percent(low)} to ${percent(high)}`],
    ["Without a repair", percent(record.first_pass_rate)],
    ["Valid under pressure", percent(record.pressure_held_rate)],
    ["95% answered within", duration(record.latency_p95_ms)],
    ["Counted for each review", dollars(record.review_cost_usd || null)],
    ["Mode", record.mode ?? "–"],
    ...Object.entries(ABILITIES).map(([key, label]) => [label, record[key] == null ? "–" : record[key] ? "Yes" : "No"]),
  ];
  /** @type {string[]} */
  const limitations = record.known_limitations ?? [];
  return el(
    "div",
    { class: "test" },
    el("dl", {}, facts.map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value)))),
    limitations.length > 0 && [el("h3", {}, "Known limitations"), el("ul", {}, limitations.map((text) => el("li", {}, text)))],
  );
}

/**
 * @param {string} id
 * @param {boolean} open
 */
function rememberOpen(id, open) {
  const { query } = currentPlace();
  const others = query.getAll("open").filter((other) => other !== id);
  query.delete("open");
  for (const each of open ? [...others, id] : others) query.append("open", each);
  remember(href(["models"], query));
}

/**
 * @param {Contract} contract
 * @param {Model} model
 * @param {number} index
 * @param {URLSearchParams} query
 */
function modelRow(contract, model, index, query) {
  const { label, tone, cause, advice } = meaningOf(model);
  const id = `${contract.workflow}@${contract.version} ${model.model}`;
  const place = model.called ? `Tried ${index === 0 ? "first" : `as number ${index + 1}`}` : "Gets no requests";
  const cells = model.record ? figures(model.record) : COLUMNS.map(() => "–");
  const line = [
    el("span", { class: "name" },
      contract.gate && el("span", { class: model.called ? "place called" : "place", role: "img", "aria-label": place, title: place }, model.called ? index + 1 : "–"),
      el("b", {}, model.model)),
    el("span", { class: "state" }, el("span", { class: `chip ${tone}` }, label)),
    ...cells.map((cell, at) => el("span", { class: "figure" }, el("small", {}, COLUMNS[at]), el("span", {}, cell))),
    (cause || advice) && el("span", { class: "advice" }, cause && el("span", {}, sentence(cause)), " ", advice),
  ].filter(Boolean);
  const row = model.record
    ? el("details", { open: query.getAll("open").includes(id), ontoggle: (event) => event.target.isConnected && rememberOpen(id, event.target.open) },
        el("summary", { class: "line" }, line), details(model.record))
    : el("div", { class: "line" }, line);
  return el("li", { class: `model ${tone}` }, row);
}

/**
 * How the contract is doing. The most urgent has the lowest rank.
 * @param {Contract} contract
 */
function standing({ gate, models }) {
  if (gate && !gate.open) return { rank: 0, tone: "danger", label: "Refusing every request" };
  if (models.some(({ state }) => state === "drifting")) return { rank: 1, tone: "warning", label: "A model is drifting" };
  if (gate) return { rank: 2, tone: "success", label: "Serving" };
  if (models.some(({ state }) => state === "qualified")) return { rank: 2, tone: "success", label: "Has a qualified model" };
  return { rank: 0, tone: "warning", label: "No qualified model" };
}

/** @param {import("./model_states.js").Gate} gate */
function gateText(gate) {
  if (gate.problem) return sentence(gate.problem);
  if (!gate.open) return `No model is ${gate.qualified_only ? "both qualified and " : ""}within reach, so each request gets a 503.`;
  const who = gate.qualified_only ? "Only qualified models get requests" : "The gate is off, so models get requests whatever their state";
  return `${who}, ${gate.weighted ? "in an order that their weights and health can change" : ORDERS[gate.route]}.`;
}

/** @param {Contract} contract */
function howToTest({ gate, test_command: command }) {
  const first = gate?.has_tests === false && ["This contract has no test cases, so first add some under ", el("code", {}, "tests"), ". "];
  if (command) return el("footer", {}, el("p", {}, first, `To test the models, run this${gate ? " where the gateway runs" : ""}:`), copyable(command));
  const how = gate ? " with the gateway's store and its options for models." : " on the contract's file.";
  return el("footer", {}, el("p", {}, first, "To test the models, run ", el("code", {}, "tenon test"), how));
}

/**
 * @param {Contract} contract
 * @param {URLSearchParams} query
 */
function contractCard(contract, query) {
  const { tone, label } = standing(contract);
  return el(
    "section",
    { class: `card contract${contract.gate ? " gated" : ""}`, "aria-label": `${contract.workflow}, version ${contract.version}` },
    el("header", {},
      el("h2", {}, contract.workflow, " ", el("small", {}, `version ${contract.version}`)),
      el("span", { class: `chip ${tone}` }, label),
      el("a", { href: href(["traffic"], { workflow: contract.workflow }) }, "See its traffic")),
    contract.gate && el("p", { class: "soft" }, gateText(contract.gate)),
    el("div", { class: "line columns", "aria-hidden": true }, el("span", {}, "Model"), el("span", {}, "State"), COLUMNS.map((name) => el("span", { class: "figure" }, name))),
    el("ol", {}, contract.models.map((model, index) => modelRow(contract, model, index, query))),
    contract.models.some((model) => meaningOf(model).needsTest) && howToTest(contract),
  );
}

/** @param {import("./router.js").Session} session */
function nothingToShow({ serves, key }) {
  const [title, text, command] = !serves
    ? ["No model has been tested yet", "A test shows which models can be trusted with a contract. To run one:", "tenon test CONTRACT_FILE"]
    : key
      ? ["No contracts for this key", "This gateway serves no contract that your key may use. Its operator adds contracts like this:", "tenon serve --contracts FOLDER"]
      : ["No contracts are served", "Models are tested and chosen for each contract. To serve a folder of them:", "tenon serve --contracts FOLDER"];
  return el("section", { class: "card blank" }, el("h2", {}, title), el("p", {}, text), copyable(command));
}

/**
 * @param {string[]} workflows
 * @param {string} chosen
 */
function contractChoice(workflows, chosen) {
  const select = el("select", { onchange: (event) => go(href(["models"], { workflow: event.target.value })) }, el("option", { value: "" }, "All contracts"), workflows.map((name) => el("option", { value: name, selected: name === chosen }, name)));
  return el("div", { class: "toolbar" }, el("label", {}, "Contract", select));
}

/** @param {import("./router.js").Screen} screen */
export default async function models({ root, query, signal, session }) {
  /** @type {{data: Contract[]}} */
  const { data } = await get("v1/matrix", { signal });
  const workflows = [...new Set(data.map(({ workflow }) => workflow))].sort();
  const chosen = workflows.find((name) => name === query.get("workflow")) ?? "";
  const shown = data.filter(({ workflow }) => !chosen || workflow === chosen).sort((a, b) => standing(a).rank - standing(b).rank);
  const lead = session.serves ? "Which models the gateway sends each contract's requests to, and why." : "How each model did in the tests of each contract.";
  fill(
    root,
    el("div", { class: "heading" }, el("div", {}, el("h1", {}, "Models"), el("p", { class: "soft" }, lead)), workflows.length > 1 && contractChoice(workflows, chosen)),
    data.length ? shown.map((contract) => contractCard(contract, query)) : nothingToShow(session),
  );
}
