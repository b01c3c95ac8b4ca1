// What the model was given: the input or the conversation, with the evidence marked, and the attachments.
import { el, fill } from "./dom.js";
import { inWords, spaced } from "./wording.js";

/** @typedef {{path: string, start: number, end: number, message?: number}} Place */
/** @typedef {{role: string, tool?: string, text: string}} Message */
/** @typedef {{element: HTMLElement, text: string, marked: string}} Passage */

const IMAGES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/**
 * The text, cut wherever a place starts or ends. Places count code points, and may overlap.
 * @param {string} text
 * @param {Place[]} places
 */
function pieces(text, places) {
  const cuts = [...new Set(places.flatMap(({ start, end }) => [start, end]))].sort((a, b) => a - b);
  const found = [];
  let [point, unit] = [0, 0];
  for (const cut of cuts) {
    const from = unit;
    const paths = places.filter(({ start, end }) => start <= point && point < end).map(({ path }) => path);
    for (; point < cut && unit < text.length; point++) unit += (text.codePointAt(unit) ?? 0) > 0xffff ? 2 : 1;
    found.push({ text: text.slice(from, unit), paths });
  }
  return [...found, { text: text.slice(unit), paths: [] }];
}

/** @param {Message} message */
function speaker({ role, tool }) {
  if (tool) return role === "tool" ? `Result of ${tool}` : `The model called ${tool}`;
  return role === "user" ? "User" : role === "system" ? "Instructions" : role === "tool" ? "Result of a tool" : "Model";
}

/**
 * @param {string} id of the case
 * @param {{name: ?string, media_type: string}} file
 * @param {number} index
 */
function attachment(id, { name, media_type }, index) {
  const src = `v1/queue/${encodeURIComponent(id)}/attachment?index=${index}`;
  const title = name || `Attachment ${index + 1}`;
  const isPdf = media_type === "application/pdf";
  return el(
    "figure",
    {},
    el("figcaption", {}, el("span", {}, title), el("a", { href: src, target: "_blank", rel: "noopener", "aria-label": `Open ${title} in a new tab` }, "Open in a new tab")),
    IMAGES.includes(media_type) ? el("img", { src, alt: title }) : isPdf && navigator.pdfViewerEnabled && el("iframe", { src: `${src}#navpanes=0&view=FitH`, title }),
  );
}

/**
 * @param {string} title
 * @param {import("./json.js").Value | undefined} value
 */
function facts(title, value) {
  if (value == null || (value instanceof Map && !value.size)) return null;
  const rows = (value instanceof Map ? [...value] : [/** @type {const} */ (["", value])])
    .flatMap(([name, member]) => [el("dt", {}, spaced(name)), el("dd", { dir: "auto" }, typeof member === "string" ? member : inWords(member))]);
  return el("section", {}, el("h3", {}, title), el("dl", {}, rows));
}

export class Source {
  /**
   * @param {import("./review_answer.js").Case} found
   * @param {(path: string) => void} onPick a mark was clicked
   */
  constructor(found, onPick) {
    this.onPick = onPick;
    /** @type {Map<number | undefined, Passage>} by the index of the message, or undefined for the input */
    this.passages = new Map();
    /** @type {Map<HTMLElement, string[]>} */
    this.marks = new Map();
    const [history, since] = [found.history ?? [], found.after_input ?? []];
    const input = found.input_with_pdfs ?? found.input;
    const isConversation = since.length > 0 || history.some(({ role }) => role !== "system");
    /**
     * @param {Message} message
     * @param {number} [index]
     */
    const turn = (message, index) => {
      const text = message.text.replaceAll("\f", "\n"); // which ends a PDF's page
      const hasColumns = /\S( {3,}|\t)\S/.test(text);
      const element = el("div", { class: hasColumns ? "passage columns" : "passage", dir: "auto" }, text);
      this.passages.set(index, { element, text, marked: "[]" });
      if (message.role === "system") return el("details", {}, el("summary", {}, speaker(message)), element);
      return isConversation ? el("section", { class: message.role === "user" ? "turn user" : "turn" }, el("h3", {}, speaker(message)), element) : element;
    };
    this.element = el(
      "section",
      { class: "card source", "aria-label": "Input", tabindex: 0 },
      el("h2", {}, isConversation ? "Conversation" : "Input"),
      history.map(turn),
      input ? turn({ role: "user", text: input }) : !found.attachments.length && !isConversation && el("p", { class: "soft" }, "The request had no text."),
      since.map((message, i) => turn(message, history.length + i)),
      found.attachments.map((file, i) => attachment(found.id, file, i)),
      facts("Variables", found.exact.get("vars")),
      facts("Context", found.exact.get("context")),
    );
  }

  /** @param {Place[]} evidence */
  mark(evidence) {
    for (const [index, passage] of this.passages) {
      const places = evidence.filter(({ message }) => message === index);
      // Drawing it again would end a selection that the person is copying from.
      if (passage.marked === JSON.stringify(places)) continue;
      passage.marked = JSON.stringify(places);
      for (const old of passage.element.querySelectorAll("mark")) this.marks.delete(old);
      fill(passage.element, pieces(passage.text, places).map(({ text, paths }) => {
        if (!paths.length) return text;
        const mark = el("mark", { onclick: () => getSelection()?.isCollapsed && this.onPick(paths[0]) }, text);
        this.marks.set(mark, paths);
        return mark;
      }));
    }
  }

  /**
   * Make one field's evidence stand out, and bring it into view without moving the form.
   * @param {string | undefined} path
   */
  point(path) {
    for (const [mark, paths] of this.marks) mark.classList.toggle("current", path !== undefined && paths.includes(path));
    const [mark, pane] = [this.element.querySelector("mark.current")?.getBoundingClientRect(), this.element.getBoundingClientRect()];
    if (mark && (mark.top < pane.top || mark.bottom > Math.min(pane.bottom, innerHeight))) this.element.scrollTop += mark.top - pane.top - pane.height / 3;
  }
}
