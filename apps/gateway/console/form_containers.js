// The fields inside an object or a list, and the buttons that add, move and remove them.
import { el } from "./dom.js";
import { below, equal } from "./json.js";
import { blank, fieldNames, isMap, itemBound, itemSchemas, keywords, memberSchemas, tagsOf, tupleLength, variantsOf } from "./schema.js";
import { labelOf } from "./wording.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./form.js").Field} Field */
/** @typedef {import("./json.js").Members} Members */
/** @typedef {import("./json.js").Value} Value */
/** @typedef {import("./schema.js").Schema} Schema */
/** @typedef {import("./schema.js").Variant} Variant */

const DEEPEST_ABSENT = 3;

/**
 * @param {string} text
 * @param {() => void} onclick
 * @param {string} [label] for a screen reader, which cannot see what the button stands beside
 */
export function button(text, onclick, label) {
  return el("button", { type: "button", class: "quiet", onclick, "aria-label": label }, text);
}

/** @param {Schema[]} schemas */
function firstBlank(schemas) {
  const variants = variantsOf(schemas);
  return blank(variants.find((variant) => !variant.unlikely && variant.kind !== "null") ?? variants[0]);
}

/**
 * @param {Members} members
 * @param {[string, Value][]} entries
 */
function refill(members, entries) {
  members.clear();
  for (const [key, value] of entries) members.set(key, value);
}

/**
 * A new member goes where the schema has it.
 * @param {Members} members
 * @param {string[]} order
 * @param {string} key
 * @param {Value} value
 */
function put(members, order, key, value) {
  const entries = [...members];
  const later = members.has(key) ? -1 : entries.findIndex(([other]) => order.indexOf(other) > order.indexOf(key));
  if (later < 0) members.set(key, value);
  else refill(members, entries.toSpliced(later, 0, [key, value]));
}

/**
 * @param {Field} field
 * @param {string | number} step
 */
function childAt(field, step) {
  const path = below(field.slot.path(), step);
  return field.form.fields().find(({ slot }) => slot.path() === path);
}

/**
 * A member that the schema does not name: an entry of a map, or one that does not belong.
 * @param {Field} field
 * @param {Variant} object
 * @param {Members} members
 * @param {string} key
 */
function entryField(field, object, members, key) {
  const names = fieldNames(object);
  const schemas = memberSchemas(object, key);
  const canRename = isMap(object);
  /** @param {() => void} change */
  function apply(change) {
    field.restructure(change);
    field.focus();
  }
  /** @param {string} name */
  function moveTo(name) {
    const value = members.get(key) ?? null;
    members.delete(key);
    put(members, names, name, value);
  }
  function nameControl() {
    const input = el("input", { type: "text", class: "key", "aria-label": "Name", placeholder: "Name", autocomplete: "off", value: key });
    input.addEventListener("input", () => {
      const name = input.value;
      const isTaken = name !== key && (members.has(name) || names.includes(name));
      child.problem = isTaken ? "Another entry has this name." : "";
      if (!isTaken) {
        field.form.remember(child);
        refill(members, [...members].map(([other, value]) => [other === key ? name : other, value]));
        key = name;
      }
      field.form.onChange();
    });
    // A pattern may give the new name another kind of value.
    input.addEventListener("change", () => {
      const fresh = memberSchemas(object, key);
      if (child.problem || (fresh.length === schemas.length && fresh.every((schema, i) => schema === schemas[i]))) return;
      if (members.get(key) === "" || !child.variant) members.set(key, firstBlank(fresh));
      field.restructure(() => {});
      childAt(field, key)?.focus();
    });
    return input;
  }
  function actions() {
    const inner = members.get(key);
    const free = canRename ? [] : names.filter((name) => !members.has(name));
    const isWrapper = inner instanceof Map && [...inner.keys()].some((name) => free.includes(name)) && [...inner.keys()].every((name) => !members.has(name));
    const select = el(
      "select",
      { "aria-label": `Move ${label} to`, onchange: () => apply(() => moveTo(free[select.selectedIndex - 1])) },
      el("option", { disabled: true, selected: true }, "Move to…"),
      free.map((name) => el("option", {}, labelOf(name, memberSchemas(object, name)))),
    );
    return [
      isWrapper && button("Use what is inside", () => apply(() => refill(members, [...members].flatMap((entry) => (entry[0] === key ? [...inner] : [entry]))))),
      !isWrapper && free.length > 0 && select,
      button("Remove", () => apply(() => members.delete(key)), `Remove ${label}`),
    ];
  }
  const label = canRename ? key || "New entry" : labelOf(key, []);
  /** @type {Field} */
  const child = field.child({
    label,
    schemas,
    presence: "item",
    path: () => below(field.slot.path(), key),
    get: () => members.get(key),
    set: (value) => members.set(key, value ?? null),
    name: canRename ? nameControl : undefined,
    actions,
  });
  return child.element;
}

/**
 * @param {Field} field
 * @param {Variant} object
 * @returns {Child[]}
 */
function objectControls(field, object) {
  const { slot } = field;
  const given = slot.get();
  const isAbsent = given === undefined && slot.presence === "required" && !field.nullable;
  if (!(given instanceof Map) && field.variants.length > 1) return [];
  // A required object shows its fields at once, and comes to exist when one of them is filled.
  if (!(given instanceof Map) && !(isAbsent && field.absentDepth <= DEEPEST_ABSENT)) {
    const text = field.strayValue() === undefined ? "Fill in" : "Replace";
    return [button(text, () => field.replace(blank(object)), `${text} ${slot.label}`)];
  }
  const members = given instanceof Map ? given : /** @type {Members} */ (blank(object));
  const names = fieldNames(object);
  const tags = field.variants.length > 1 ? tagsOf(object) : new Map();
  const leaveEmpty = button("Leave it empty", () => field.replace(members), `Leave ${slot.label} empty`);
  const named = names
    .map((key) => ({ key, schemas: memberSchemas(object, key) }))
    .filter(({ key, schemas }) => (members.has(key) ? !equal(tags.get(key), members.get(key)) : !schemas.includes(false)))
    .map(({ key, schemas }) => field.child({
      label: labelOf(key, schemas),
      schemas,
      presence: object.required.includes(key) ? "required" : "optional",
      path: () => below(slot.path(), key),
      get: () => members.get(key),
      set(value) {
        if (value === undefined) members.delete(key);
        else put(members, names, key, value);
        slot.set(members);
        leaveEmpty.remove();
      },
    }).element);
  function addEntry() {
    let key = "";
    for (let n = 2; members.has(key); n++) key = `Entry ${n}`;
    const schemas = memberSchemas(object, key);
    field.restructure(() => slot.set(members.set(key, firstBlank(schemas.includes(false) ? [] : schemas))));
    childAt(field, key)?.element.querySelector("input")?.focus();
  }
  return [
    ...named,
    ...[...members.keys()].filter((key) => !names.includes(key)).map((key) => entryField(field, object, members, key)),
    el(
      "div",
      { class: "adders" },
      isMap(object) && button("+ Add an entry", addEntry, `Add an entry to ${slot.label}`),
      isAbsent && object.required.every((key) => members.has(key)) && leaveEmpty,
    ),
  ];
}

/**
 * @param {Field} field
 * @param {Variant} list
 * @returns {Child[]}
 */
function listControls(field, list) {
  const { slot } = field;
  const given = slot.get();
  if (!Array.isArray(given) && field.variants.length > 1) return [];
  const items = Array.isArray(given) ? given : [];
  const fixed = tupleLength(list);
  /**
   * @param {() => void} change
   * @param {number} focused the item to go to
   */
  function apply(change, focused) {
    field.restructure(() => {
      change();
      slot.set(items);
    });
    (childAt(field, focused) ?? field).focus();
  }
  const children = items.map((_, i) => {
    const schemas = itemSchemas(list, i);
    const title = keywords({ parts: schemas.filter((schema) => schema instanceof Map) }, "title").find((text) => typeof text === "string");
    const label = i < fixed && title ? title : `Item ${i + 1}`;
    const whose = `${label} of ${slot.label}`;
    const { element } = field.child({
      label,
      schemas,
      presence: "item",
      path: () => below(slot.path(), i),
      get: () => items[i],
      set: (value) => (items[i] = value ?? null),
      actions: () => [
        i > fixed && button("Move up", () => apply(() => items.splice(i - 1, 2, items[i], items[i - 1]), i - 1), `Move up ${whose}`),
        (i >= fixed || (i === items.length - 1 && i >= itemBound(list, "minItems"))) && button("Remove", () => apply(() => items.splice(i, 1), Math.min(i, items.length - 2)), `Remove ${whose}`),
      ],
    });
    element.dataset.item = "";
    return element;
  });
  function add() {
    do items.push(firstBlank(itemSchemas(list, items.length)));
    while (items.length < Math.min(fixed, itemBound(list, "minItems")));
  }
  const hasRoom = items.length < itemBound(list, "maxItems") && !itemSchemas(list, items.length).includes(false);
  const adding = field.strayValue() === undefined ? "+ Add an item" : "Replace with a new item";
  return [
    ...children,
    el(
      "div",
      { class: "adders" },
      Array.isArray(given) && !items.length && el("span", { class: "soft" }, "No items"),
      hasRoom && button(adding, () => apply(add, items.length), `${adding.replace("+ ", "")}: ${slot.label}`),
      !Array.isArray(given) && slot.presence !== "optional" && !itemBound(list, "minItems") && button("Leave it empty", () => field.replace([]), `Leave ${slot.label} empty`),
    ),
  ];
}

/**
 * @param {Field} field
 * @param {Variant} variant
 */
export function containerControls(field, variant) {
  return variant.kind === "object" ? objectControls(field, variant) : listControls(field, variant);
}
