// JSON with nothing lost. JSON.parse rounds long numbers, and its objects move keys such as "2" to the front.

/** A number, as it was written. */
export class Numeral {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
  }
}

/** What a person has typed so far, where that is not yet a value. */
export class Unfinished {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
  }
}

/** @typedef {null | boolean | string | Numeral | Unfinished | List | Members} Value */
/** @typedef {Value[]} List */
/** @typedef {Map<string, Value>} Members */

const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const SPACE = /[ \t\r\n]*/y;
const WORDS = new Map([["true", true], ["false", false], ["null", null]]);

class Reader {
  /**
   * @param {string} text
   * @param {"strict" | "draft" | "salvage"} mode
   */
  constructor(text, mode) {
    this.text = text;
    this.mode = mode;
    this.at = 0;
  }

  /**
   * @param {string} problem
   * @returns {never}
   */
  fail(problem) {
    throw new SyntaxError(`Line ${this.text.slice(0, this.at).split("\n").length}: ${problem}.`);
  }

  /** @param {RegExp} pattern */
  match(pattern) {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text)?.[0] ?? "";
    this.at += found.length;
    return found;
  }

  /** @param {string} token */
  take(token) {
    this.match(SPACE);
    const found = this.text.startsWith(token, this.at);
    if (found) this.at += token.length;
    return found;
  }

  /** @returns {string} */
  string() {
    if (!this.take('"')) this.fail("expected text in double quotes");
    const start = this.at - 1;
    while (this.at < this.text.length && this.text[this.at] !== '"') this.at += this.text[this.at] === "\\" ? 2 : 1;
    const quoted = this.text.slice(start, ++this.at);
    try {
      return JSON.parse(this.mode === "salvage" ? quoted.replace(/[\t\n\r]/g, (c) => JSON.stringify(c).slice(1, -1)) : quoted);
    } catch {
      this.at = start;
      return this.fail("the text is not closed, or holds a line break or a stray backslash");
    }
  }

  /**
   * @param {string} closer
   * @param {() => void} child
   */
  children(closer, child) {
    if (this.take(closer)) return;
    do {
      if (this.mode === "salvage" && this.take(closer)) return;
      child();
    } while (this.take(","));
    if (!this.take(closer)) this.fail(`expected a comma or ${closer}`);
  }

  /**
   * A container is handed over before it is filled, so a failure leaves all that came before it.
   * @param {(value: Value) => void} put
   */
  value(put) {
    if (this.take("[")) {
      /** @type {List} */
      const list = [];
      put(list);
      return this.children("]", () => this.value((item) => list.push(item)));
    }
    if (this.take("{")) {
      /** @type {Members} */
      const members = new Map();
      put(members);
      return this.children("}", () => {
        const key = this.string();
        if (members.has(key)) this.fail(`the key ${JSON.stringify(key)} is given twice`);
        if (!this.take(":")) this.fail("expected a colon");
        this.value((member) => members.set(key, member));
      });
    }
    if (this.mode === "draft" && this.take("?")) return put(new Unfinished(this.string()));
    if (this.text[this.at] === '"') return put(this.string());
    for (const [word, value] of WORDS) if (this.take(word)) return put(value);
    const digits = this.match(NUMBER);
    // Unless the next part follows, the number may have been cut, or may go on as in 1,200.
    const isCut = this.mode === "salvage" && !/^\s*([\]}]|,(?!\d{3}\s*[.,}]))/.test(this.text.slice(this.at, this.at + 200));
    if (!digits || isCut) this.fail("expected a value");
    put(new Numeral(digits));
  }
}

/**
 * @param {string} text
 * @param {"strict" | "draft"} [mode]
 * @returns {Value}
 * @throws {SyntaxError}
 */
export function parse(text, mode = "strict") {
  const reader = new Reader(text, mode);
  /** @type {Value} */
  let root = null;
  reader.value((value) => (root = value));
  reader.match(SPACE);
  if (reader.at < text.length) reader.fail("expected nothing more");
  return root;
}

/**
 * The value of `text`, or undefined if it is not JSON.
 * @param {string} text
 */
export function tryParse(text) {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}

/**
 * As much of the object or list at the start of `text` as can be read.
 * @param {string} text
 * @returns {Value | undefined}
 */
export function salvage(text) {
  let root;
  try {
    new Reader(text, "salvage").value((value) => (root = value));
  } catch {
    // `root` holds what came before the fault.
  }
  return root;
}

/**
 * Only a `draft` keeps what is unfinished apart from text.
 * @param {Value} value
 * @param {"compact" | "pretty" | "draft"} [style]
 * @returns {string}
 */
export function stringify(value, style = "compact", indent = "\n") {
  if (value instanceof Numeral) return value.text;
  if (value instanceof Unfinished) return (style === "draft" ? "?" : "") + JSON.stringify(value.text);
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  const [inner, outer, gap] = style === "pretty" ? [`${indent}  `, indent, " "] : ["", "", ""];
  const parts = Array.isArray(value)
    ? value.map((item) => stringify(item, style, inner))
    : [...value].map(([key, member]) => `${JSON.stringify(key)}:${gap}${stringify(member, style, inner)}`);
  const body = parts.length ? inner + parts.join(`,${inner}`) + outer : "";
  return Array.isArray(value) ? `[${body}]` : `{${body}}`;
}

/**
 * The same text for 1, 1.0 and 10e-1.
 * @param {Numeral} number
 */
function canonical({ text }) {
  const [, sign, whole, fraction = "", exponent = "0"] = /^(-?)(\d+)(?:\.(\d+))?(?:e(.+))?$/i.exec(text) ?? [];
  const digits = (whole + fraction).replace(/^0+/, "");
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return end ? `${sign}${digits.slice(0, end)}e${BigInt(exponent) + BigInt(digits.length - end - fraction.length)}` : "0";
}

/**
 * Equality as JSON Schema has it.
 * @param {Value | undefined} a
 * @param {Value | undefined} b
 * @returns {boolean}
 */
export function equal(a, b) {
  if (a instanceof Numeral) return b instanceof Numeral && canonical(a) === canonical(b);
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => equal(item, b[i]));
  if (a instanceof Map) return b instanceof Map && a.size === b.size && [...a].every(([key, value]) => equal(value, b.get(key)));
  return a === b;
}

/**
 * @template {Value} V
 * @param {V} value
 */
export function clone(value) {
  return /** @type {V} */ (parse(stringify(value, "draft"), "draft"));
}

/**
 * The JSON Pointer of a member or an item.
 * @param {string} pointer of its container
 * @param {string | number} step
 */
export function below(pointer, step) {
  return `${pointer}/${String(step).replaceAll("~", "~0").replaceAll("/", "~1")}`;
}

/**
 * @param {Value | undefined} value
 * @param {string} pointer
 */
export function at(value, pointer) {
  for (const step of pointer.split("/").slice(1)) {
    const key = step.replaceAll("~1", "/").replaceAll("~0", "~");
    value = value instanceof Map ? value.get(key) : Array.isArray(value) ? value[Number(key)] : undefined;
  }
  return value;
}
