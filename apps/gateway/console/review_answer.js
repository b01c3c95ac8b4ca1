// A case as the server gives it, and the answer that its form starts from.
import { request } from "./api.js";
import { at, clone, equal, parse, salvage, tryParse } from "./json.js";
import { blank, link, variantsOf } from "./schema.js";

/** @typedef {import("./json.js").Value} Value */
/** @typedef {import("./schema.js").Schema} Schema */
/** @typedef {import("./review_source.js").Message} Message */

/**
 * @typedef {object} Reply
 * @property {string} model
 * @property {string} status
 * @property {string} text
 * @property {import("./wording.js").Note[]} [errors]
 * @property {{fields: Record<string, number>}} [confidence]
 */

/**
 * @typedef {object} Details
 * @property {string} input
 * @property {?string} input_with_pdfs the input with the text of its PDFs, if they were converted
 * @property {?Message[]} history
 * @property {?Message[]} after_input
 * @property {{name: ?string, media_type: string}[]} attachments
 * @property {Reply[]} replies
 * @property {?string[]} callbacks
 * @property {?boolean} confirmed
 * @property {import("./wording.js").Rule[]} [rules] absent if the case's contract does not load
 * @property {Map<string, any>} exact all of the case again, with every digit
 * @property {Schema} shape the schema for the form
 */

/** @typedef {import("./review_queue.js").Summary & Details} Case */

/**
 * @typedef {object} Start
 * @property {Value} value
 * @property {Reply} [reply] that it is from
 * @property {string} [caution] what the form lacks of that reply
 */

const UNSURE_BELOW = 0.8;

/**
 * Where a contract has tools and no schema, the answer is words or a list of calls.
 * @param {Map<string, any>[]} tools
 * @returns {Schema}
 */
function callsSchema(tools) {
  /** @param {Record<string, unknown>} members */
  const map = (members) => new Map(Object.entries(members));
  const calls = tools.map((tool) => map({
    type: "object",
    title: tool.get("name"),
    description: tool.get("description"),
    required: ["name", "arguments"],
    properties: map({ name: map({ title: "Tool", const: tool.get("name") }), arguments: map({ title: "Details", type: "object", $ref: link(tool.get("parameters")) }) }),
  }));
  return map({ anyOf: [map({ title: "Call tools", type: "array", items: map({ anyOf: calls }) }), map({ title: "Reply in words", type: "string" })] });
}

/**
 * @param {string} id
 * @param {AbortSignal} signal
 * @returns {Promise<Case>}
 */
export async function loadCase(id, signal) {
  const text = await request(`v1/queue/${encodeURIComponent(id)}/form`, { signal });
  const exact = /** @type {Map<string, any>} */ (parse(text));
  const shape = exact.get("schema") === null ? callsSchema(exact.get("tools")) : link(exact.get("schema") ?? true);
  return { ...JSON.parse(text), exact, shape };
}

/**
 * The answer in one of the replies.
 * @param {Case} found
 * @param {number} index
 * @returns {Start}
 */
export function startFrom(found, index) {
  const reply = found.replies[index];
  const { text = "", errors = [] } = reply ?? {};
  const variants = variantsOf([found.shape]).filter((variant) => !variant.unlikely && variant.kind !== "null");
  const takesCalls = found.exact.get("schema") === null;
  const [doubtful, invalid] = ["doubtful_output", "invalid_output"].map((key) => at(found.exact, `/replies/${index}/${key}`));
  const isCall = /^[\w.-]+\([^]*\)$/.test(text) && (takesCalls || errors.some(({ code, message }) => /tool/.test(code) || /^(the call of|call \d+, of) /.test(message)));
  const empty = { reply, value: variants[0]?.kind === "text" ? "" : blank(variants[0]) };
  const kept = doubtful ?? invalid;
  if (kept !== undefined) {
    const value = clone(kept);
    if (takesCalls && Array.isArray(value)) for (const call of value) if (call instanceof Map) call.delete("id");
    const lacks = errors.some(({ code, message }) => /duplicate_key|malformed_json|tool_call_mismatch|unknown_tool/.test(code) || message.includes("just a key and a value"));
    return { reply, value, caution: lacks || reply.status === "truncated" ? "Part of what the model wrote could not be put in the form." : undefined };
  }
  if (!text.trim()) return { ...empty, caution: "The model gave no answer, so the form is empty." };
  if (isCall) return { ...empty, caution: `The model made a tool call that failed, so the form is empty.${takesCalls ? "" : " Give the final answer."}` };
  const isCut = reply.status === "truncated";
  const whole = takesCalls ? undefined : tryParse(text);
  if (whole !== undefined) return { reply, value: whole, caution: isCut ? "The model’s answer was cut off, so its end may be missing." : undefined };
  if (takesCalls || variants.every(({ kind }) => kind === "text")) return { reply, value: text, caution: "The form holds the model’s reply word for word." };
  const openers = variants.map(({ kind }) => (kind === "object" ? "{" : kind === "list" ? "[" : ""));
  const answer = text.replace(/^[^]*<\/(think|thinking|thought)>/, "");
  const start = answer.split("").findIndex((char) => openers.some((opener) => opener === char));
  const value = start < 0 ? undefined : salvage(answer.slice(start));
  if (value === undefined) return { ...empty, caution: "The model’s reply is not in a form that can be read, so the form is empty." };
  return { reply, value, caution: `The model’s answer ${isCut ? "was cut off" : "could not be read as a whole"}. The form has the part that could be read, so fields and items may be missing.` };
}

/**
 * The model's last answer. Of several votes, that is the one with a score.
 * @param {Case} found
 * @returns {Start}
 */
export function startOf(found) {
  const { replies } = found;
  const last = replies.findLastIndex(({ text, status }) => text?.trim() && status !== "refusal");
  const scored = replies.findLastIndex(({ confidence, model }) => confidence && model === replies[last]?.model);
  const index = scored >= 0 ? scored : last;
  return found.audit ? { value: clone(found.exact.get("output")), reply: replies[index] } : startFrom(found, index);
}

/**
 * The fields that the model was unsure of, and that still hold its value.
 * @param {Start} start
 * @param {Value} value
 * @returns {import("./form.js").Remark[]}
 */
export function doubts({ reply, value: given }, value) {
  const turnedDown = (reply?.errors ?? []).filter(({ code }) => code === "low_confidence").map(({ path }) => path);
  return Object.entries(reply?.confidence?.fields ?? {})
    .filter(([path, score]) => (score < UNSURE_BELOW || turnedDown.includes(path)) && equal(at(given, path), at(value, path)))
    .map(([path, score]) => ({ path, kind: "doubt", text: `The model was only ${Math.floor(score * 100 + 1e-9)}% sure of this.` }));
}
