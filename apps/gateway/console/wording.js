// Names, values and errors in words for someone who is no programmer.
import { below, Numeral, stringify, Unfinished } from "./json.js";
import { fieldNames, tagsOf } from "./schema.js";
import { sentence } from "./widgets.js";

/** @typedef {import("./json.js").Value} Value */
/** @typedef {{code: string, path: string, message: string}} Note */
/** @typedef {{name: string, message: ?string}} Rule */

/**
 * "Due date" for due_date or dueDate.
 * @param {string} name
 */
export function spaced(name) {
  const words = name.replace(/([a-z\d])([A-Z])(?=[a-z])/g, (_, a, b) => `${a} ${b.toLowerCase()}`).replace(/(?<=[^_])_(?=[^_])/g, " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/**
 * @param {string} key
 * @param {import("./schema.js").Schema[]} schemas
 * @returns {string}
 */
export function labelOf(key, schemas) {
  const title = schemas.map((schema) => schema instanceof Map && schema.get("title")).find((text) => typeof text === "string" && text.trim());
  return title ?? (key.trim() ? spaced(key) : "(no name)");
}

/**
 * @param {Value} value
 * @returns {string}
 */
export function inWords(value, nested = false) {
  if (value === null || typeof value === "boolean") return value === null ? "None" : value ? "Yes" : "No";
  if (value instanceof Numeral || value instanceof Unfinished) return value.text;
  if (typeof value === "string") return `“${value}”`;
  const parts = Array.isArray(value) ? value.map((item) => inWords(item, true)) : [...value].map(([key, member]) => `${key}: ${inWords(member, true)}`);
  if (Array.isArray(value)) return parts.length ? `a list (${parts.join(", ")})` : "an empty list";
  return !parts.length ? "an empty group" : nested ? `(${parts.join(", ")})` : parts.join(", ");
}

/**
 * Where two names are the same, each gives way to its fallback.
 * @param {string[]} names
 * @param {(index: number) => string} fallback
 */
function distinct(names, fallback) {
  /** @type {Map<string, number>} */
  const uses = new Map();
  for (const name of names) uses.set(name, (uses.get(name) ?? 0) + 1);
  return names.map((name, i) => (uses.get(name) === 1 && name.trim() ? name : fallback(i)));
}

/** @param {import("./schema.js").Option[]} options */
export function optionNames(options) {
  const names = options.map(({ value, title }) => title ?? (typeof value === "string" ? value : inWords(value)));
  return distinct(names, (i) => stringify(options[i].value));
}

/** @param {import("./schema.js").Variant[]} variants */
export function variantNames(variants) {
  const kinds = { text: "Text", number: "Number", list: "List", object: "Group of fields", choice: "One of a list", null: "None", json: "JSON" };
  const names = variants.map((variant) => {
    const [tag] = tagsOf(variant).values();
    if (variant.title || typeof tag === "string") return spaced(variant.title ?? String(tag));
    if (variant.kind === "choice" && variant.options.length <= 3) return optionNames(variant.options).join(" / ");
    const fields = variant.kind === "object" ? fieldNames(variant) : [];
    return fields.length ? fields.slice(0, 4).map(spaced).join(", ") : kinds[variant.kind];
  });
  return distinct(names, (i) => `${names[i]} (${i + 1})`);
}

const REASONS = new Map([
  ["audit", "Audit"],
  ["low_confidence", "The model was unsure"],
  ["not_in_input", "Not found in the input"],
  ["semantic_rule_failed", "Broke a rule"],
  ["malformed_json", "Unreadable answer"],
  ["missing_required_field", "A field is missing"],
  ["unexpected_property", "An unknown field"],
  ["type_mismatch", "Wrong kind of value"],
  ["invalid_enum", "Not one of the choices"],
  ["invalid_format", "Wrong format"],
  ["pattern_mismatch", "Wrong pattern"],
  ["no_matching_variant", "Fits no allowed kind"],
  ["token_limit", "The answer was cut off"],
]);

/**
 * Why a case is in the queue, from its `failure_type`.
 * @param {?string} code
 */
export function reasonOf(code) {
  const words = (code ?? "no_valid_answer").replace(/^string_/, "text_").replace(/^array_/, "list_");
  return REASONS.get(words) ?? spaced(words);
}

/** @type {Record<string, string>} */
const TYPE_WORDS = { "an object": "a group of fields", "an array": "a list", "a string": "text", "an integer": "a whole number", "a boolean": "yes or no", null: "none" };

/** @type {Record<string, string>} */
const CLASS_WORDS = { "\\d": "digit", "[0-9]": "digit", "[A-Z]": "capital letter", "[a-z]": "small letter", "[A-Za-z]": "letter", "[a-zA-Z]": "letter" };

/**
 * "“INV-”, then 4 digits" for ^INV-\d{4}$. Only a pattern that is made of such parts has words.
 * @param {string} pattern
 */
function patternInWords(pattern) {
  const body = /^\^(.+)\$$/.exec(pattern)?.[1] ?? "";
  const parts = [...body.matchAll(/(\\d|\[[\w-]+\])(?:(\+)|\{(\d+)(,\d*)?\})?|((?:[\w /:@#-]|\\[-./+()$])+)/gy)];
  if (!body || parts.map(([part]) => part).join("") !== body || parts.some(([, kind]) => kind && !CLASS_WORDS[kind])) return undefined;
  return parts.map(([, kind, plus, least = "1", most = plus ? "," : "", literal]) => {
    if (literal) return `“${literal.replaceAll("\\", "")}”`;
    const count = most === "," ? `${least} or more` : most ? `${least} to ${most.slice(1)}` : least;
    return `${count} ${CLASS_WORDS[kind]}${count === "1" ? "" : "s"}`;
  }).join(", then ");
}

/** @param {string} message */
function patternMismatch(message) {
  const quoted = /pattern ("(?:[^"\\]|\\.)*")/.exec(message)?.[1];
  const pattern = quoted && JSON.parse(quoted);
  const words = pattern && patternInWords(pattern);
  return words ? `This must be ${words}` : `This is not written in the expected way${pattern ? `. It must match the pattern ${pattern}` : ""}`;
}

/** @type {Record<string, string | ((message: string) => string)>} */
const PLAIN = {
  type_mismatch: (message) => message.replace(/, not .*/s, "").replace(/an object|an array|a string|an integer|a boolean|null/g, (type) => TYPE_WORDS[type]),
  invalid_enum: "Choose one of the options.",
  invalid_const: "Choose one of the options.",
  unexpected_property: "This field does not belong in the answer.",
  unexpected_item: "The list cannot have this item.",
  forbidden_value: "This value is not allowed here.",
  no_matching_variant: "This does not fit any of the allowed kinds yet.",
  ambiguous_variant: "This fits more than one of the allowed kinds. Fill in only the fields of one.",
  token_limit: "The reply was too long, and was cut off.",
  invalid_property_name: "This name is not allowed.",
  not_in_input: (message) => (message.includes("the input's text;") ? "This was not found in the text. Look for it in the attachments." : "This was not found in the input. Check that it is right."),
  evidence_not_checked: "The input has no text to find this in. Check that it is right.",
  string_too_short: (message) => (message.endsWith("has 0") ? "Fill this in." : message),
  pattern_mismatch: patternMismatch,
  invalid_format: (message) => message.replace(/, not ".*/s, ""),
  too_few_matches: "The list lacks a kind of item that it must have.",
  too_many_matches: "The list has too many items of one kind.",
  too_few_properties: (message) => message.replace("propert", "entr"),
  too_many_properties: (message) => message.replace("propert", "entr"),
  duplicate_items: (message) => message.replace(/.* at (\d+) and (\d+) .*/s, (_, a, b) => `items ${Number(a) + 1} and ${Number(b) + 1} are the same; each must differ`),
};

/**
 * The fields whose values broke a rule. Its message lists them, as in "(output.total is 12; size(line.name) is 0)".
 * @param {string} facts
 * @param {string} path of the item that the rule's variable stood for
 */
function fieldsIn(facts, path) {
  const named = [...facts.matchAll(/(?:\(|; )(\w+)((?:\.\w+|\[\d+\])+)\)? is /g)].filter(([, root]) => root === "output" || path);
  const paths = named.map(([, root, steps]) => (root === "output" ? "" : path) + steps.replace(/[.[]/g, "/").replaceAll("]", ""));
  return paths.length ? [...new Set(paths)] : [path];
}

/**
 * What a rule asks for. A person cannot see a sum in the form, so it is given too.
 * @param {string} message
 * @param {Rule[]} rules
 */
function ruleInWords(message, rules) {
  const rule = rules.find(({ name }) => message.startsWith(`rule ${name} failed: `));
  if (!rule) return sentence(message);
  // A rule with no message of its own has only its name and its check.
  const demand = (rule.message?.trim() || message).replace(/^this must hold: (.*)/is, (_, check) => `This breaks the rule “${spaced(rule.name)}”: ${check.replace(/\boutput\./g, "")}`);
  const sums = [...message.matchAll(/(?:\(|; )sum\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\) is (-?[\d.]+)(?=[;)])/g)];
  return sentence(demand) + (sums.length === 1 ? ` The sum is ${sums[0][1]} now.` : "");
}

/**
 * One of the server's errors or warnings, with the fields where a person can put it right.
 * @param {Note} note
 * @param {Rule[]} rules
 * @param {Map<string, string>} [labels] of the form's fields, by path
 */
export function plainNote({ code, path, message }, rules, labels) {
  const missing = /^missing_/.test(code) && /property ("(?:[^"\\]|\\.)*") is (?:missing$|required because "(.*)")/s.exec(message);
  if (missing) {
    const name = JSON.parse(missing[1]);
    /** @param {string} key */
    const label = (key) => labels?.get(below(path, key)) ?? labelOf(key, []);
    return { paths: [below(path, name)], text: `${label(name)} must be filled in${missing[2] ? ` when ${label(missing[2])} is given` : ""}.` };
  }
  if (code === "semantic_rule_failed") {
    // The paths in a tool's rule count from its arguments.
    const call = /^\/\d+\/arguments/.exec(path)?.[0] ?? "";
    return { paths: fieldsIn(message, path.slice(call.length)).map((each) => call + each), text: ruleInWords(message, rules) };
  }
  const plain = PLAIN[code] ?? message;
  return { paths: [path], text: sentence((typeof plain === "string" ? plain : plain(message)).replace(/^must /, "This must ")) };
}
