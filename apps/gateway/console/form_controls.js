// The control of a field that holds one text, number or choice.
import { el } from "./dom.js";
import { clone, equal, Numeral, parse, stringify, tryParse, Unfinished } from "./json.js";
import { keywords } from "./schema.js";
import { optionNames } from "./wording.js";

/** @typedef {import("./form.js").Field} Field */
/** @typedef {import("./json.js").Value | undefined} Shown */
/** @typedef {import("./schema.js").Variant} Variant */

const LONGEST_LINE = 80;

/**
 * What a control that was emptied stands for.
 * @param {Field} field
 * @param {Shown} otherwise
 */
function emptied(field, otherwise) {
  return field.slot.presence === "optional" ? undefined : field.nullable ? null : otherwise;
}

/**
 * @param {Field} field
 * @param {Variant} variant
 * @param {Shown} value
 */
function textControl(field, variant, value) {
  const text = typeof value === "string" ? value : "";
  const isShort = keywords(variant, "format").length > 0 || keywords(variant, "maxLength").some((most) => Number(most.text) <= LONGEST_LINE);
  const control = isShort && text.length <= LONGEST_LINE && !/[\r\n]/.test(text)
    ? el("input", { type: "text", dir: "auto", autocomplete: "off" })
    : el("textarea", { dir: "auto", rows: Math.min(12, text.split("\n").length + Math.floor(text.length / LONGEST_LINE)) });
  // A browser turns every line end into \n.
  const lineEnd = text.includes("\r\n") && !/(?<!\r)\n/.test(text) ? "\r\n" : "\n";
  control.value = text;
  // People press Enter to finish an entry, and a line that they copy brings its end along.
  const typed = () => (/[\r\n]$/.test(text) ? control.value : control.value.replace(/\n+$/, ""));
  control.addEventListener("input", () => field.enter(typed().replaceAll("\n", lineEnd) || emptied(field, "")));
  return control;
}

/**
 * Takes the ways to write a number that can mean only one thing, such as +5, .5 and 007.
 * @param {string} typed
 */
function readNumber(typed) {
  const text = typed.normalize("NFKC").trim().replace("−", "-").replace(/^\+(?=[\d.])/, "")
    .replace(/^(-?)\.(?=\d)/, "$10.").replace(/^(-?)0+(?=\d)/, "$1").replace(/^(-?\d+)\.$/, "$1");
  const number = /^[\d\s.eE+−-]*$/.test(typed.replace(/[０-９．]/g, "")) ? tryParse(text) : undefined;
  return number instanceof Numeral ? number : new Unfinished(typed);
}

/**
 * It is no `type=number`, which would round.
 * @param {Field} field
 * @param {Shown} value
 */
function numberControl(field, value) {
  const control = el("input", { type: "text", class: "numeral", autocomplete: "off", spellcheck: "false" });
  /** @param {Shown} entered */
  function judge(entered) {
    const isWrong = entered instanceof Unfinished && entered.text;
    field.problem = isWrong ? "Write a number with digits only, and a point before any decimals, such as 1234.50." : "";
    return entered;
  }
  control.value = value instanceof Numeral || value instanceof Unfinished ? value.text : "";
  judge(value);
  control.addEventListener("input", () => field.enter(judge(control.value.trim() ? readNumber(control.value) : emptied(field, field.nothing()))));
  return control;
}

/**
 * @param {Field} field
 * @param {Variant} variant
 * @param {Shown} value
 */
function choiceControl(field, { kind, options }, value) {
  const choices = kind === "null" ? [{ value: null }] : options;
  const chosen = choices.findIndex((option) => equal(option.value, value));
  const prompt = value === null && field.nullable ? "None" : value === undefined && field.slot.presence === "optional" ? "Not given" : "Choose…";
  return el(
    "select",
    { onchange: (event) => field.enter(clone(choices[event.target.value].value)) },
    chosen < 0 && el("option", { disabled: true, selected: true }, prompt),
    optionNames(choices).map((name, i) => el("option", { value: i, selected: i === chosen }, name)),
  );
}

/**
 * @param {Field} field
 * @param {Shown} value
 */
function jsonControl(field, value) {
  const text = value instanceof Unfinished ? value.text : value === undefined ? "" : stringify(value, "pretty");
  const control = el("textarea", { class: "json", spellcheck: "false", rows: Math.min(30, text.split("\n").length + 1) });
  function read() {
    field.problem = "";
    try {
      return control.value.trim() ? parse(control.value) : field.nothing();
    } catch (error) {
      field.problem = `This is not JSON. ${/** @type {Error} */ (error).message}`;
      return new Unfinished(control.value);
    }
  }
  control.value = text;
  read();
  control.addEventListener("input", () => field.enter(read()));
  return control;
}

/**
 * @param {Field} field
 * @param {Variant} variant
 */
export function scalarControl(field, variant) {
  const value = field.slot.get();
  if (variant.kind === "text") return textControl(field, variant, value);
  if (variant.kind === "number") return numberControl(field, value);
  return variant.kind === "json" ? jsonControl(field, value) : choiceControl(field, variant, value);
}
