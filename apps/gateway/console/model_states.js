// What each state of a model means, and what to do about it.

/**
 * The parts of GET /v1/matrix that the Models screen reads. docs/reference/testing.md describes a record.
 * @typedef {{model: string, called?: boolean, state: string, remark: string, record?: Record<string, any>}} Model
 * @typedef {{open: boolean, qualified_only: boolean, route: string, weighted: boolean, has_tests: boolean, problem?: string}} Gate
 * @typedef {{workflow: string, version: string, gate?: Gate, test_command?: string, models: Model[]}} Contract
 * @typedef {{label: string, tone: string, advice: string, needsTest?: boolean}} Meaning
 */

/** @type {Record<string, Meaning>} */
const STATES = {
  qualified: { label: "Qualified", tone: "success", advice: "" },
  drifting: {
    label: "Drifting",
    tone: "danger",
    advice: "It goes behind the healthy models, and comes back when its answers are good again or it passes a new test.",
    needsTest: true,
  },
  stale: { label: "Stale", tone: "warning", advice: "Test it again.", needsTest: true },
  failed: { label: "Failed", tone: "danger", advice: "Improve the instructions or the schema and test it again, or use another model.", needsTest: true },
  below_policy: { label: "Below the bar", tone: "warning", advice: "Test it again with enough samples, or ask for less.", needsTest: true },
  other_mode: { label: "Other mode", tone: "warning", advice: "Test it in that mode, or let tenon choose the mode.", needsTest: true },
  unproven: { label: "Unproven", tone: "warning", advice: "Test it with more cases or more runs.", needsTest: true },
  untested: { label: "Untested", tone: "", advice: "Test it, to learn whether it can be trusted with this contract.", needsTest: true },
  no_access: { label: "No access", tone: "danger", advice: "The gateway has no key or address for its provider. Set them, and restart it." },
  unused: { label: "Not in use", tone: "", advice: "It passed its tests. To use it, add it to the contract's models, or to the gateway's --model." },
};

/** @type {Record<string, string>} */
const PARTS = { params: "parameters", endpoint: "provider's address", lowering: "model's configuration" };

/** @param {Model} model */
function cause({ state, remark, record }) {
  if (state === "no_access" || state === "unused") return "";
  /** @type {string[]} */
  const changed = record?.changed ?? [];
  if (state !== "stale" || !changed.length || changed.includes("age")) return remark;
  const parts = new Intl.ListFormat("en").format(changed.map((part) => PARTS[part] ?? part));
  return `The ${parts} changed after its test`;
}

/**
 * @param {Model} model
 * @returns {Meaning & {cause: string}}
 */
export function meaningOf(model) {
  const meaning = STATES[model.state] ?? { label: model.state, tone: "", advice: "" };
  const isDated = model.state === "qualified" && Boolean(model.record?.answering_as || model.record?.changed_in_tenon.length);
  const advice = isDated && model.record?.answering_as ? "Test it again, since another model may now be behind this name." : meaning.advice;
  return { ...meaning, advice, cause: cause(model), needsTest: meaning.needsTest || isDated };
}
