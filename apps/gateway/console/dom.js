// Building elements. A string always becomes text, and never markup.

/** @typedef {Node | string | number | false | null | undefined} Child */
/** @typedef {(Child | Child[])[]} Children */

/**
 * `onNAME` is a listener, and `style` an object of CSS properties, since the content security
 * policy allows neither as an attribute. An attribute that is false, null or undefined is left out.
 * @typedef {{[name: `on${string}`]: ((event: any) => unknown) | undefined, [name: string]: unknown}} Attributes
 */

/**
 * Replace an element's children.
 * @param {Element} element
 * @param {Children} children
 */
export function fill(element, ...children) {
  const nodes = document.createDocumentFragment();
  for (const child of children.flat()) {
    if (child !== false && child != null) nodes.append(child instanceof Node ? child : String(child));
  }
  element.replaceChildren(nodes);
}

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Children} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null) continue;
    if (name.startsWith("on")) {
      element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    } else if (name === "style") {
      for (const [property, setting] of Object.entries(value)) element.style.setProperty(property, setting);
    } else if (name.startsWith("aria-") || typeof value !== "boolean") {
      element.setAttribute(name, String(value));
    } else {
      element.toggleAttribute(name, value);
    }
  }
  fill(element, ...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Children} children
 */
export function el(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Children} children
 */
export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}
