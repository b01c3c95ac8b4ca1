// A form for one value. The controls only show the value, and write to it only when a person uses them, so
// whatever is not touched stays exactly as it was.
import { el, fill } from "./dom.js";
import { button, containerControls } from "./form_containers.js";
import { scalarControl } from "./form_controls.js";
import { clone, equal, stringify, tryParse, Unfinished } from "./json.js";
import { AS_JSON, bestVariant, blank, canShow, fieldNames, keywords, tagsOf, variantsOf } from "./schema.js";
import { inWords, variantNames } from "./wording.js";

/** @typedef {import("./json.js").Value} Value */
/** @typedef {import("./schema.js").Schema} Schema */
/** @typedef {import("./schema.js").Variant} Variant */

/**
 * The place of one value. An absent value is undefined.
 * @typedef {object} Slot
 * @property {string} label
 * @property {Schema[]} schemas
 * @property {() => Value | undefined} get
 * @property {(value: Value | undefined) => void} set
 * @property {() => string} path its JSON Pointer
 * @property {"required" | "optional" | "item"} presence an item cannot be absent
 * @property {() => HTMLElement} [name] in place of the label
 * @property {() => (HTMLElement | false)[]} [actions] its container's buttons for it
 */

/** @typedef {{path: string, kind: "error" | "doubt", text: string}} Remark */

const MOST_UNDONE = 50;
let fieldCount = 0;
/** @type {WeakMap<Element, Field>} */
const fields = new WeakMap();

export class Field {
  /**
   * @param {Form} form
   * @param {Slot} slot
   * @param {Field} [parent]
   */
  constructor(form, slot, parent) {
    this.form = form;
    this.slot = slot;
    this.id = `field-${fieldCount++}`;
    const value = slot.get();
    /** @type {number} how many objects around it, and it itself, do not exist yet */
    this.absentDepth = value === undefined ? (parent?.absentDepth ?? 0) + 1 : 0;
    const all = form.asJson ? [AS_JSON] : variantsOf(slot.schemas).filter((each) => !each.unlikely || (value !== undefined && canShow(each, value)));
    this.variants = all.length > 1 ? all.filter((each) => each.kind !== "null") : all;
    this.nullable = this.variants.length < all.length;
    /** @type {Variant | undefined} undefined if no value is allowed here */
    this.variant = (value !== undefined && bestVariant(this.variants, value)) || this.variants[0];
    /** @type {Map<Variant | undefined, Value>} what it held before the person chose another kind, or none */
    this.earlier = new Map();
    /** A fault that the server cannot see. */
    this.problem = "";
    /** @type {HTMLElement | undefined} unless it is a group */
    this.control = undefined;
    this.actions = el("div", { class: "actions" });
    this.stray = el("div", { class: "stray" });
    this.remarks = el("div", { class: "remarks", id: `${this.id}-remarks` });
    this.element = el("div");
    fields.set(this.element, this);
    this.draw();
  }

  /** @param {Slot} slot */
  child(slot) {
    return new Field(this.form, slot, this);
  }

  /**
   * Take a value from the field's own control, which stays as it is.
   * @param {Value | undefined} value
   */
  enter(value) {
    this.form.remember(this);
    this.slot.set(value);
    this.drawState();
    this.form.onChange();
  }

  /**
   * Make a change that can be undone, and draw the field again.
   * @param {() => void} change
   */
  restructure(change) {
    this.form.remember();
    change();
    this.draw();
    this.form.onChange();
  }

  /** @param {Value | undefined} value */
  replace(value) {
    this.restructure(() => {
      this.slot.set(value);
      if (value != null && !(this.variant && canShow(this.variant, value))) this.variant = bestVariant(this.variants, value) ?? this.variant;
    });
    this.focus();
  }

  /** What stands for no entry. */
  nothing() {
    return this.slot.presence === "item" ? new Unfinished("") : undefined;
  }

  focus() {
    const target = this.control ?? this.element.querySelector(".body :is(input:not([type=checkbox]), select, textarea)") ?? this.element;
    /** @type {HTMLElement} */ (target).focus();
  }

  /** The value, if the controls cannot show it. */
  strayValue() {
    const value = this.slot.get();
    const isBlank = value === undefined || (value === null && this.nullable) || (value instanceof Unfinished && !value.text);
    return isBlank || (this.variant && canShow(this.variant, value)) ? undefined : value;
  }

  /**
   * The same data in a shape that fits, such as 12 for "12".
   * @param {Value} value
   */
  conversionOf(value) {
    const isScalar = !Array.isArray(value) && !(value instanceof Map);
    const listed = this.variants.flatMap((variant) => variant.options.map((option) => option.value));
    const candidates = [
      typeof value === "string" ? listed.find((each) => String(each).toLowerCase() === value.trim().toLowerCase()) : undefined,
      typeof value === "string" ? tryParse(value) : isScalar ? stringify(value) : undefined,
      Array.isArray(value) ? (value.length === 1 ? value[0] : undefined) : [value],
    ];
    return value === null || value instanceof Unfinished ? undefined : candidates.find((each) => each != null && bestVariant(this.variants, each));
  }

  /** Draw the parts that depend on the value, but hold no typing. */
  drawState() {
    const { slot } = this;
    const value = slot.get();
    const stray = this.strayValue();
    const converted = stray === undefined ? undefined : this.conversionOf(stray);
    fill(this.stray, stray !== undefined && [
      el("span", { class: "soft" }, "Given as "),
      el("span", { class: "given", dir: "auto" }, inWords(stray)),
      converted !== undefined && button(Array.isArray(converted) ? "Use it as a list" : converted instanceof Map ? "Use it" : `Use ${inWords(converted)}`, () => this.replace(converted)),
    ]);
    fill(
      this.actions,
      this.nullable && el("label", { class: "none" }, el("input", { type: "checkbox", checked: value === null, "aria-label": `${slot.label}: none`, onchange: () => this.toggleNone() }), "None"),
      slot.presence === "optional" && value !== undefined && button("Remove", () => this.replace(undefined), `Remove ${slot.label}`),
      slot.actions?.(),
    );
    const placeholder = value === null && this.nullable ? "None" : value === "" ? "Empty" : value === undefined && slot.presence === "optional" ? "Not given" : "";
    this.control?.setAttribute("placeholder", placeholder);
  }

  toggleNone() {
    const value = this.slot.get();
    if (value != null) this.earlier.set(this.variant, value);
    this.replace(value === null ? (this.earlier.get(this.variant) ?? this.nothing()) : null);
    if (value !== null) this.actions.querySelector("input")?.focus();
  }

  /**
   * Fields that the two kinds share keep their values, and choosing the old kind again brings the rest back.
   * @param {Variant} variant
   */
  choose(variant) {
    const old = this.slot.get();
    const value = this.earlier.get(variant) ?? blank(variant);
    if (old != null && this.strayValue() === undefined) this.earlier.set(this.variant, old);
    if (old instanceof Map && value instanceof Map && !this.earlier.has(variant)) {
      for (const name of fieldNames(variant)) {
        const shared = tagsOf(variant).get(name) ?? old.get(name);
        if (shared !== undefined) value.set(name, clone(shared));
      }
    }
    this.restructure(() => {
      this.variant = variant;
      this.slot.set(value);
    });
    this.element.querySelector("select")?.focus();
  }

  picker() {
    const value = this.slot.get();
    const tags = this.variant && value instanceof Map ? [...tagsOf(this.variant)] : [];
    const hasOtherTag = value instanceof Map && tags.some(([name, tag]) => value.has(name) && !equal(tag, value.get(name)));
    const isChosen = Boolean(this.control) || (value != null && this.strayValue() === undefined && !hasOtherTag);
    return el(
      "select",
      { class: "picker", "aria-label": `${this.slot.label}: kind`, onchange: (event) => this.choose(this.variants[event.target.value]) },
      !isChosen && el("option", { disabled: true, selected: true }, "Choose a kind…"),
      variantNames(this.variants).map((name, i) => el("option", { value: i, selected: isChosen && this.variants[i] === this.variant }, name)),
    );
  }

  draw() {
    const { slot, variant, id } = this;
    const isGroup = !variant || variant.kind === "object" || variant.kind === "list";
    const parts = [...slot.schemas.filter((schema) => schema instanceof Map), ...(variant?.parts ?? [])];
    const help = keywords({ parts }, "description").find((text) => typeof text === "string" && text);
    const describedBy = `${help ? `${id}-help ` : ""}${id}-remarks`;
    this.problem = "";
    this.control = isGroup ? undefined : scalarControl(this, variant);
    const attributes = isGroup ? { role: "group", tabindex: "-1" } : { id, "aria-required": String(slot.presence !== "optional") };
    for (const name of ["role", "tabindex", "aria-label", "aria-describedby"]) this.element.removeAttribute(name);
    for (const [name, value] of Object.entries({ ...attributes, "aria-label": slot.label, "aria-describedby": describedBy })) {
      (this.control ?? this.element).setAttribute(name, value);
    }
    this.element.className = isGroup ? "field group" : "field";
    fill(
      this.element,
      el(
        "div",
        { class: "head" },
        slot.name?.() ?? el(isGroup ? "span" : "label", { class: "name", for: isGroup ? null : id }, slot.label),
        slot.presence === "optional" && el("small", {}, "optional"),
        this.actions,
      ),
      help && el("p", { class: "help", id: `${id}-help` }, help),
      this.variants.length > 1 && this.picker(),
      this.stray,
      isGroup ? [this.remarks, variant && el("div", { class: "body" }, containerControls(this, variant))] : [this.control, this.remarks],
    );
    this.drawState();
  }

  /** @param {Remark[]} remarks */
  show(remarks) {
    const hasError = remarks.some(({ kind }) => kind === "error");
    this.element.classList.toggle("wrong", hasError);
    this.element.classList.toggle("doubtful", !hasError && remarks.length > 0);
    this.control?.setAttribute("aria-invalid", String(hasError));
    if (remarks.length || this.remarks.firstChild) fill(this.remarks, remarks.map(({ kind, text }) => el("p", { class: kind }, text)));
  }
}

export class Form {
  /**
   * @param {Schema} schema
   * @param {Value} value which the form changes in place
   * @param {() => void} onChange
   */
  constructor(schema, value, onChange) {
    this.schema = schema;
    this.value = value;
    this.onChange = onChange;
    this.asJson = false;
    /** @type {Value[]} */
    this.history = [];
    /** @type {Field | undefined} */
    this.typedIn = undefined;
    this.element = el("div", { class: "form" });
    this.draw();
  }

  draw() {
    /** @type {Slot} */
    const slot = { label: "Answer", schemas: [this.schema], presence: "item", path: () => "", get: () => this.value, set: (value) => (this.value = value ?? null) };
    fill(this.element, new Field(this, slot).element);
  }

  /** @param {Field} [typedIn] all that is typed in one field in a row is undone in one step */
  remember(typedIn) {
    if (!typedIn || typedIn !== this.typedIn) this.history = [...this.history.slice(-MOST_UNDONE), clone(this.value)];
    this.typedIn = typedIn;
  }

  /** @param {Value} value */
  load(value) {
    this.value = value;
    this.draw();
    this.onChange();
  }

  undo() {
    const value = this.history.pop();
    if (value !== undefined) this.load(value);
  }

  /** In the order of the page. */
  fields() {
    return [...this.element.querySelectorAll(".field")].flatMap((element) => fields.get(element) ?? []);
  }

  /** @param {Element} element */
  fieldAround(element) {
    return fields.get(element.closest(".field") ?? element);
  }

  /**
   * What keeps the form from being a value, which the server cannot tell.
   * @returns {Remark[]}
   */
  problems() {
    return this.fields().flatMap(({ problem, slot }) => {
      const text = problem || (slot.get() instanceof Unfinished ? "Fill this in." : "");
      return text ? [{ path: slot.path(), kind: "error", text }] : [];
    });
  }

  /**
   * Put each remark at its field, or else at the nearest one around it.
   * @param {Remark[]} remarks
   * @returns {number} how many fields have an error
   */
  show(remarks) {
    const all = this.fields();
    const byPath = new Map(all.map((field) => [field.slot.path(), { field, own: /** @type {Remark[]} */ ([]) }]));
    const problems = this.problems();
    for (const remark of [...problems, ...remarks.filter(({ path }) => !problems.some((problem) => problem.path === path))]) {
      let { path } = remark;
      while (!byPath.has(path)) path = path.slice(0, Math.max(0, path.lastIndexOf("/")));
      const own = byPath.get(path)?.own ?? [];
      if (!own.some(({ text }) => text === remark.text)) own.push(remark);
    }
    for (const { field, own } of byPath.values()) field.show(own);
    return this.element.querySelectorAll(".wrong").length;
  }

  /** For reading only. */
  freeze() {
    this.element.classList.add("frozen");
    for (const control of this.element.querySelectorAll("input, select, textarea, button")) {
      control.toggleAttribute(control.matches("input:not([type=checkbox]), textarea") ? "readonly" : "disabled", true);
    }
  }
}
