// What a form needs to know of a schema: the kinds of value that a place can hold. The server does the validating.
import { at, clone, equal, Numeral, Unfinished } from "./json.js";

/** @typedef {import("./json.js").Value} Value */
/** @typedef {Map<string, any>} Keywords */
/** @typedef {Keywords | boolean} Schema */
/** @typedef {{value: Value, title?: string}} Option */

/**
 * One kind of value that a place can hold.
 * @typedef {object} Variant
 * @property {"object" | "list" | "text" | "number" | "choice" | "null" | "json"} kind
 * @property {Keywords[]} parts the subschemas that all apply to it
 * @property {string} [title]
 * @property {Option[]} options of a choice
 * @property {string[]} required of an object
 * @property {boolean} [unlikely] no `type` rules it out, but the keywords are about another kind
 */

const MOST_VARIANTS = 256;
const DEEPEST_GUESS = 2;
const TYPES = /** @type {const} */ ({ string: "text", number: "number", boolean: "choice", array: "list", object: "object", null: "null" });
const HINTS = new Map([
  ["object", ["properties", "required", "additionalProperties", "patternProperties"]],
  ["array", ["items", "prefixItems"]],
  ["string", ["maxLength", "minLength", "pattern", "format"]],
  ["number", ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"]],
]);

/** @type {Variant} */
export const AS_JSON = { kind: "json", parts: [], options: [], required: [] };

/**
 * Replace each `$ref` of a schema that the server has bundled with the subschema that it names.
 * @param {any} schema
 * @returns {Schema}
 */
export function link(schema, root = schema) {
  if (!(schema instanceof Map)) return schema;
  for (const [keyword, value] of schema) {
    if (keyword === "$ref") schema.set(keyword, at(root, value.slice(1)));
    else if (/^(properties|patternProperties|dependentSchemas|\$defs|prefixItems|(all|any|one)Of)$/.test(keyword)) {
      for (const child of value.values()) link(child, root);
    } else if (/^(items|(additional|unevaluated)(Items|Properties)|then|else)$/.test(keyword)) link(value, root);
  }
  return schema;
}

/**
 * Each way through the unions of `schema`, as the subschemas that apply on that way.
 * @param {Keywords[]} parts those that apply already
 * @param {Schema} schema
 * @returns {Keywords[][]}
 */
function ways(parts, schema) {
  if (typeof schema === "boolean" || parts.includes(schema)) return schema ? [parts] : [];
  let found = waysOfAll([[...parts, schema]], [schema.get("$ref") ?? true, ...(schema.get("allOf") ?? [])]);
  for (const union of [schema.get("anyOf"), schema.get("oneOf")]) {
    if (union) found = found.flatMap((way) => /** @type {Schema[]} */ (union).flatMap((branch) => ways(way, branch)));
    if (found.length > MOST_VARIANTS) throw new RangeError("too many variants");
  }
  return found;
}

/**
 * @param {Keywords[][]} found
 * @param {Schema[]} schemas
 */
function waysOfAll(found, schemas) {
  for (const schema of schemas) {
    found = found.flatMap((way) => ways(way, schema));
    if (found.length > MOST_VARIANTS) throw new RangeError("too many variants");
  }
  return found;
}

/** @param {Value | undefined} value */
function typeOf(value) {
  if (value instanceof Numeral) return "number";
  return value === null ? "null" : Array.isArray(value) ? "array" : value instanceof Unfinished ? "" : typeof value;
}

/**
 * The values of one keyword in all the parts that have it.
 * @param {{parts: Keywords[]}} variant
 * @param {string} name
 */
export function keywords({ parts }, name) {
  return parts.filter((part) => part.has(name)).map((part) => part.get(name));
}

/**
 * @param {Keywords[]} parts
 * @param {string | undefined} title
 * @returns {Variant[]}
 */
function variantsOfWay(parts, title) {
  const way = { parts, title, options: [], required: keywords({ parts }, "required").flat() };
  const typeLists = keywords(way, "type").map((names) => [names].flat().map((name) => (name === "integer" ? "number" : name)));
  const types = /** @type {(keyof typeof TYPES)[]} */ (Object.keys(TYPES)).filter((type) => typeLists.every((list) => list.includes(type)));
  /** @type {Value[][]} */
  const [listed, ...alsoListed] = [...keywords(way, "const").map((value) => [value]), ...keywords(way, "enum")];
  if (listed) {
    const values = listed.filter((value) => types.some((type) => type === typeOf(value)) && alsoListed.every((list) => list.some((other) => equal(value, other))));
    const label = values.length === 1 ? title : undefined;
    return values.map((value) => ({ ...way, title: undefined, kind: value === null ? "null" : "choice", options: [{ value, title: label }] }));
  }
  const hinted = typeLists.length ? [] : types.filter((type) => HINTS.get(type)?.some((name) => keywords(way, name).length));
  return types.map((type) => ({
    ...way,
    title: types.length === 1 || hinted.length === 1 ? title : undefined,
    kind: TYPES[type],
    options: type === "boolean" ? [{ value: true }, { value: false }] : [],
    unlikely: hinted.length > 0 && !hinted.includes(type),
  }));
}

/**
 * Whether the two would get the same controls.
 * @param {Variant} a
 * @param {Variant} b
 */
function lookAlike(a, b) {
  const names = { object: ["properties", "additionalProperties", "patternProperties"], list: ["items", "prefixItems"] };
  const deciding = a.kind === "object" || a.kind === "list" ? names[a.kind] : [];
  return a.kind === b.kind && deciding.every((name) => {
    const [first, second] = [keywords(a, name), keywords(b, name)];
    return first.length === second.length && first.every((value, i) => value === second[i]);
  });
}

/** @type {WeakMap<Keywords, Variant[]>} */
const knownVariants = new WeakMap();

/**
 * The kinds of value that pass all of `schemas`. There is none if no value is allowed.
 * @param {Schema[]} schemas
 * @returns {Variant[]}
 */
export function variantsOf(schemas) {
  const [only] = schemas;
  if (schemas.length !== 1 || typeof only === "boolean") return findVariants(schemas);
  const variants = knownVariants.get(only) ?? findVariants(schemas);
  knownVariants.set(only, variants);
  return variants;
}

/** @param {Schema[]} schemas */
function findVariants(schemas) {
  let found;
  try {
    found = waysOfAll([[]], schemas);
  } catch {
    return [AS_JSON];
  }
  /** @type {Variant[]} */
  const variants = [];
  for (const parts of found) {
    const own = parts.filter((part) => !found.every((way) => way.includes(part)));
    for (const variant of variantsOfWay(parts, keywords({ parts: own }, "title").find((title) => typeof title === "string"))) {
      const same = variants.find((other) => lookAlike(variant, other));
      if (!same) {
        variants.push(variant);
        continue;
      }
      same.options.push(...variant.options);
      same.required = same.required.filter((name) => variant.required.includes(name));
      same.unlikely &&= variant.unlikely;
      if (same.kind !== "object" && same.kind !== "list") same.parts = same.parts.filter((part) => parts.includes(part));
    }
  }
  return variants;
}

/**
 * The subschemas that apply to an object only under some condition.
 * @param {Variant} object
 * @returns {Keywords[]}
 */
function conditionalParts(object) {
  const schemas = [...keywords(object, "then"), ...keywords(object, "else"), ...keywords(object, "dependentSchemas").flatMap((map) => [...map.values()])];
  return schemas.flatMap((schema) => variantsOf([schema]).flatMap((variant) => (variant.kind === "object" ? [...variant.parts, ...conditionalParts(variant)] : [])));
}

/**
 * The names that an object's schema mentions, in its order.
 * @param {Variant} object
 * @returns {string[]}
 */
export function fieldNames(object) {
  const parts = [...object.parts, ...conditionalParts(object)];
  const dependent = keywords(object, "dependentRequired").flatMap((map) => [...map.values()].flat());
  return [...new Set([...keywords({ parts }, "properties").flatMap((map) => [...map.keys()]), ...keywords({ parts }, "required").flat(), ...dependent])];
}

/**
 * @param {string} pattern
 * @param {string} key
 */
function matches(pattern, key) {
  try {
    return new RegExp(pattern, "u").test(key);
  } catch {
    return false; // The server reads some patterns that a browser refuses.
  }
}

/**
 * @param {Variant} object
 * @param {string} key
 * @returns {Schema[]}
 */
export function memberSchemas(object, key) {
  /** @param {Keywords} part */
  function named(part) {
    const patterns = [...(part.get("patternProperties") ?? [])].filter(([pattern]) => matches(pattern, key));
    return [part.get("properties")?.get(key), ...patterns.map(([, schema]) => schema)].filter((schema) => schema !== undefined);
  }
  const always = object.parts.flatMap((part) => (named(part).length ? named(part) : part.has("additionalProperties") ? [part.get("additionalProperties")] : []));
  if (always.length) return always;
  const sometimes = conditionalParts(object).flatMap(named);
  return sometimes.length > 1 ? [new Map([["anyOf", sometimes]])] : sometimes.length ? sometimes : keywords(object, "unevaluatedProperties");
}

/**
 * Whether an object is meant to have names of the user's choice.
 * @param {Variant} object
 */
export function isMap(object) {
  const others = [...keywords(object, "additionalProperties"), ...keywords(object, "unevaluatedProperties")];
  if (keywords(object, "patternProperties").length) return true;
  return !others.includes(false) && (others.length > 0 || !keywords(object, "properties").length);
}

/**
 * @param {Variant} list
 * @param {number} index
 * @returns {Schema[]}
 */
export function itemSchemas(list, index) {
  const own = list.parts.map((part) => part.get("prefixItems")?.[index] ?? part.get("items")).filter((schema) => schema !== undefined);
  return own.length ? own : keywords(list, "unevaluatedItems");
}

/**
 * How many of a list's first items each have a meaning of their own.
 * @param {Variant} list
 */
export function tupleLength(list) {
  return Math.max(0, ...keywords(list, "prefixItems").map((schemas) => schemas.length));
}

/**
 * @param {Variant} list
 * @param {"minItems" | "maxItems"} name
 */
export function itemBound(list, name) {
  const bounds = keywords(list, name).map((bound) => Number(bound.text));
  return name === "minItems" ? Math.max(0, ...bounds) : Math.min(...bounds);
}

/** @type {WeakMap<Variant, Map<string, Value>>} */
const knownTags = new WeakMap();

/**
 * The fields that can have only one value, and so tell an object from the others in a union.
 * @param {Variant} variant
 */
export function tagsOf(variant) {
  let tags = knownTags.get(variant);
  if (!tags) knownTags.set(variant, (tags = new Map()));
  else return tags;
  for (const name of variant.kind === "object" ? fieldNames(variant) : []) {
    const [only, ...others] = variantsOf(memberSchemas(variant, name));
    if (!others.length && only?.kind === "choice" && only.options.length === 1) tags.set(name, only.options[0].value);
  }
  return tags;
}

/**
 * How well a value suits a variant, or -Infinity if the variant's controls cannot show it.
 * @param {Variant} variant
 * @param {Value} value
 * @returns {number}
 */
export function fit(variant, value, depth = 0) {
  /**
   * @param {Schema[]} schemas
   * @param {Value} child
   */
  const fitOfChild = (schemas, child) => (depth < DEEPEST_GUESS ? Math.max(-2, ...variantsOf(schemas).map((each) => fit(each, child, depth + 1))) : 0);
  if (variant.kind === "json") return 0;
  if (value instanceof Unfinished) return variant.kind === "number" || (variant.kind === "choice" && !value.text) ? 0 : -Infinity;
  if (variant.kind === "choice") return variant.options.some((option) => equal(option.value, value)) ? 2 : -Infinity;
  if (variant.kind !== TYPES[/** @type {keyof typeof TYPES} */ (typeOf(value))]) return -Infinity;
  if (Array.isArray(value)) return value.slice(0, 3).reduce((/** @type {number} */ sum, item, i) => sum + fitOfChild(itemSchemas(variant, i), item), 1);
  if (!(value instanceof Map)) return 1;
  const names = fieldNames(variant);
  let score = 1 - variant.required.filter((name) => !value.has(name)).length;
  for (const [name, tag] of tagsOf(variant)) if (value.has(name)) score += equal(tag, value.get(name)) ? 1000 : -1000;
  if (Math.abs(score) > 500 || depth === DEEPEST_GUESS) return score;
  for (const [name, member] of [...value].slice(0, 50)) score += Number(names.includes(name)) + Math.min(2, fitOfChild(memberSchemas(variant, name), member));
  return score;
}

/**
 * Whether the variant's controls can show the value.
 * @param {Variant} variant
 * @param {Value} value
 */
export function canShow(variant, value) {
  return fit(variant, value, DEEPEST_GUESS) > -Infinity;
}

/**
 * The variant that suits a value best, if any can show it.
 * @param {Variant[]} variants
 * @param {Value} value
 * @returns {Variant | undefined}
 */
export function bestVariant(variants, value) {
  const able = variants.filter((variant) => canShow(variant, value));
  if (able.length < 2) return able[0];
  const scores = able.map((variant) => fit(variant, value));
  return able[scores.indexOf(Math.max(...scores))];
}

/**
 * A value to start from. It holds nothing that a person should choose.
 * @param {Variant | undefined} variant
 * @returns {Value}
 */
export function blank(variant) {
  if (variant?.kind === "object") return clone(new Map([...tagsOf(variant)].filter(([name]) => variant.required.includes(name))));
  if (variant?.kind === "list") return [];
  return variant?.kind === "text" ? "" : variant?.kind === "null" ? null : new Unfinished("");
}
