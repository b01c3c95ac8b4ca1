// An open case's form: checking it as it is edited, and approving or rejecting it.
import { ApiError, request } from "./api.js";
import { el, fill } from "./dom.js";
import { Form } from "./form.js";
import { button } from "./form_containers.js";
import { clone, stringify } from "./json.js";
import { doubts, startFrom, startOf } from "./review_answer.js";
import { dropDraft, readDraft, saveDraft } from "./review_draft.js";
import { goToNext } from "./review_queue.js";
import { go } from "./router.js";
import { sentence, toast } from "./widgets.js";
import { plainNote } from "./wording.js";

/** @typedef {import("./review_answer.js").Case} Case */
/** @typedef {import("./wording.js").Note} Note */
/** @typedef {{errors: Note[], warnings: Note[], evidence: import("./review_source.js").Place[]}} Verdict */

const PAUSE_BEFORE_CHECK_MS = 300;
const COMMAND = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl";

/**
 * Every reply as the model wrote it.
 * @param {Case} found
 * @param {boolean} open
 * @param {(index: number) => void} [onUse]
 */
export function replyList({ replies, rules = [] }, open, onUse) {
  const items = replies.map(({ model, text, errors }, i) => el(
    "section",
    {},
    el("div", { class: "head" }, el("h3", {}, `Reply ${i + 1}`), el("small", {}, model), onUse && text && replies.length > 1 && button("Start from this reply", () => onUse(i), `Start from this reply: ${i + 1}`)),
    text ? el("pre", { tabindex: 0 }, text) : el("p", { class: "soft" }, "It has no text."),
    el("ul", {}, (errors ?? []).map((error) => {
      const { paths: [path], text: words } = plainNote(error, rules);
      return el("li", {}, path && el("code", {}, `${path.slice(1)}: `), words);
    })),
  ));
  return el("details", { class: "card replies", open }, el("summary", {}, "What the model wrote"), items);
}

export class Editor {
  /**
   * @param {Case} found
   * @param {import("./review_source.js").Source} source
   * @param {import("./router.js").Screen} screen
   */
  constructor(found, source, screen) {
    this.found = found;
    this.source = source;
    this.screen = screen;
    const draft = readDraft(found.id);
    /** The reply that the person chose to start from, if any. */
    this.chosenReply = draft?.reply;
    this.start = this.chosenReply === undefined ? startOf(found) : startFrom(found, this.chosenReply);
    this.form = new Form(found.shape, draft ? draft.value : clone(this.start.value), () => this.changed());
    this.timer = 0;
    this.checks = 0;
    this.isSaving = false;

    this.note = el("textarea", { id: "note", rows: 1, dir: "auto", oninput: () => this.keep() });
    this.note.value = draft?.note ?? "";
    this.notice = el("div", { class: "notices" });
    this.status = el("div", { class: "status", role: "status" });
    this.failure = el("div", { class: "failure", role: "alert" });
    this.undo = button("Undo", () => this.form.undo());
    this.reset = button("Start over", () => this.startAgain(this.chosenReply));
    this.view = button("Edit as JSON", () => this.toggleView());
    // The second click of a double click could land on the next case.
    this.approval = el("button", { type: "button", class: "primary", "aria-keyshortcuts": "Control+Enter Meta+Enter", onclick: (event) => event.detail < 2 && this.approve() });
    this.card = el(
      "section",
      { class: "card answer", "aria-label": "Answer", onfocusin: () => this.pointAtEvidence() },
      el("div", { class: "head" }, el("h2", {}, "Answer"), el("div", { class: "actions" }, this.undo, this.reset, this.view)),
      this.form.element,
      el("div", { class: "note" }, el("div", { class: "head" }, el("label", { class: "name", for: "note" }, "Note on your decision"), el("small", {}, "optional")), this.note),
    );
    this.cards = [this.card, replyList(found, Boolean(this.start.caution), found.audit ? undefined : (index) => this.startAgain(index))];
    this.bar = el(
      "div",
      { class: "decision" },
      this.failure,
      this.status,
      el("button", { type: "button", onclick: () => goToNext(found.id, screen) }, "Skip"),
      el("button", { type: "button", class: "danger", onclick: () => this.askToReject() }, "Reject…"),
      this.approval,
    );
    this.drawNotices(Boolean(draft) && this.isEdited());
    this.drawButtons();
    addEventListener("keydown", (event) => this.onKey(event), { signal: screen.signal });
    screen.signal.addEventListener("abort", () => clearTimeout(this.timer));
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const isCovered = document.querySelector("dialog[open]") || !this.bar.offsetHeight;
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.isComposing || isCovered) return;
    event.preventDefault();
    // A key that is held down must not approve case after case.
    if (!event.repeat) this.approve();
  }

  isEdited() {
    return stringify(this.form.value, "draft") !== stringify(this.start.value, "draft");
  }

  /** @param {boolean} isRestored */
  drawNotices(isRestored) {
    const { audit, callbacks, rules } = this.found;
    const unchecked = callbacks?.length ? `These checks run in the program that sent the request, and cannot run here: ${callbacks.join(", ")}.` : "";
    const objections = (this.start.reply?.errors ?? []).filter(({ code, message }) => /tool/.test(code) || (code === "semantic_rule_failed" && /^rule \S+: /.test(message)));
    fill(
      this.notice,
      !rules && el("p", { class: "notice danger" }, "This case’s contract cannot be loaded, so no answer can be checked. You can still reject the case."),
      audit && el("p", { class: "notice" }, "This answer passed every check and was picked at random. Confirm it if it is right, or correct it."),
      this.start.caution && el("p", { class: "notice warning" }, `${this.start.caution} What it wrote is below the form.`),
      objections.length > 0 && el("p", { class: "notice warning" }, objections.map(({ message }) => sentence(message)).join(" ")),
      unchecked && el("p", { class: "notice" }, unchecked),
      isRestored && el("p", { class: "notice" }, "Your unsaved edit is back in the form."),
    );
  }

  drawButtons() {
    const isEdited = this.isEdited();
    this.undo.hidden = !this.form.history.length;
    this.reset.hidden = !isEdited;
    fill(this.approval, !this.found.audit ? "Approve" : isEdited ? "Save correction" : "Confirm", el("kbd", { "aria-hidden": true }, `${COMMAND} ↵`));
  }

  /** @param {number | undefined} reply */
  startAgain(reply) {
    this.chosenReply = reply;
    this.start = reply === undefined ? startOf(this.found) : startFrom(this.found, reply);
    this.form.remember();
    this.form.load(clone(this.start.value));
    this.drawNotices(false);
    this.form.fields()[0].focus();
  }

  toggleView() {
    if (this.form.problems().length) return this.focusOn(this.form.problems()[0].path);
    this.form.asJson = !this.form.asJson;
    fill(this.view, this.form.asJson ? "Edit as a form" : "Edit as JSON");
    this.form.load(this.form.value);
  }

  /** @param {boolean} [always] */
  keep(always = false) {
    const hasWork = always || this.isEdited() || this.note.value || this.chosenReply !== undefined;
    if (hasWork) saveDraft(this.found.id, { value: this.form.value, note: this.note.value, reply: this.chosenReply });
    else dropDraft(this.found.id);
  }

  changed() {
    this.keep();
    this.drawButtons();
    fill(this.failure);
    this.checks++;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.check(), PAUSE_BEFORE_CHECK_MS);
  }

  /**
   * @param {string} action
   * @param {string[]} members of the body, as JSON text
   */
  post(action, members) {
    return request(`v1/queue/${encodeURIComponent(this.found.id)}/${action}`, { body: `{${members.join(",")}}` });
  }

  output() {
    return `"output":${stringify(this.form.value)}`;
  }

  async check() {
    clearTimeout(this.timer);
    const number = ++this.checks;
    let verdict;
    try {
      verdict = JSON.parse(await this.post("check", [this.output()]));
    } catch (error) {
      if (number !== this.checks) return;
      this.form.show(doubts(this.start, this.form.value));
      return fill(this.status, el("span", { class: "soft" }, `The answer could not be checked. ${sentence(error)}`));
    }
    if (number !== this.checks || this.screen.signal.aborted) return;
    if (verdict.case.state !== "open") return go(location.hash);
    this.show(verdict);
  }

  /** @param {Verdict} verdict */
  show({ errors, warnings, evidence }) {
    const { form } = this;
    const rules = this.found.rules ?? [];
    const labels = new Map(form.fields().map(({ slot }) => [slot.path(), slot.label]));
    /**
     * @param {Note[]} notes
     * @param {"error" | "doubt"} kind
     */
    const placed = (notes, kind) => notes.map((note) => plainNote(note, rules, labels)).flatMap(({ paths, text }) => paths.map((path) => ({ path, kind, text })));
    const remarks = [...placed(errors, "error"), ...placed(warnings, "doubt"), ...doubts(this.start, form.value)];
    // The JSON box is one field, so each remark must say where it is.
    const wrong = form.show(form.asJson ? remarks.map((each) => ({ ...each, text: each.path ? `${each.path}: ${each.text}` : each.text })) : remarks);
    const doubtful = form.element.querySelectorAll(".doubtful").length;
    /**
     * @param {number} count
     * @param {string} kind
     * @param {string} verb
     */
    const jump = (count, kind, verb) => el("button", { type: "button", class: `quiet ${kind}`, onclick: () => this.focusOnFirst(kind) }, `${count} ${count === 1 ? "field" : "fields"} to ${verb}`);
    fill(this.status, wrong ? jump(wrong, "wrong", "fix") : el("span", { class: "passes" }, "Passes the checks"), doubtful > 0 && jump(doubtful, "doubtful", "look at"), this.firstError());
    this.source.mark(evidence);
    this.pointAtEvidence();
  }

  /** The field may be out of sight, so the bar repeats its error. A screen reader hears it at the field. */
  firstError() {
    const field = this.form.fields().find(({ element }) => element.classList.contains("wrong"));
    const text = field?.remarks.querySelector(".error")?.textContent;
    if (!field || !text) return null;
    const { label } = field.slot;
    return el("span", { class: "first", "aria-hidden": true, "data-text": text.startsWith(label) || !field.slot.path() ? text : `${label}: ${text}` });
  }

  pointAtEvidence() {
    this.source.point(document.activeElement ? this.form.fieldAround(document.activeElement)?.slot.path() : undefined);
  }

  /** @param {string} path */
  focusOn(path) {
    this.form.fields().find(({ slot }) => slot.path() === path)?.focus();
  }

  /** @param {string} kind a class of fields */
  focusOnFirst(kind) {
    const field = this.form.fields().find(({ element }) => element.classList.contains(kind));
    (field?.control ?? field?.element)?.focus();
    field?.remarks.scrollIntoView({ block: "center" });
  }

  async approve() {
    if (this.isSaving) return;
    if (this.form.problems().length) return this.refuse();
    const isConfirmed = this.found.audit && !this.isEdited();
    await this.decide(isConfirmed ? "confirm" : "resolve", isConfirmed ? "Confirmed" : this.found.audit ? "Corrected" : "Approved");
  }

  async refuse() {
    await this.check();
    fill(this.failure, "Not approved yet. Fix the marked fields first.");
    this.focusOnFirst("wrong");
  }

  askToReject() {
    const reason = el("textarea", { id: "reason", rows: 3, required: true, dir: "auto" });
    reason.value = this.note.value;
    reason.addEventListener("input", () => {
      this.note.value = reason.value;
      this.keep();
    });
    const reject = () => {
      if (!reason.value.trim()) reason.value = "";
      if (!reason.reportValidity()) return;
      dialog.close();
      this.decide("reject", "Rejected");
    };
    /** @type {HTMLDialogElement} */
    const dialog = el(
      "dialog",
      { class: "card rejection", "aria-labelledby": "rejection-title", onclose: () => dialog.remove() },
      el("h2", { id: "rejection-title" }, "Reject this case"),
      el("p", { class: "soft" }, "It is closed with no answer, and cannot be opened again."),
      el("label", { class: "name", for: "reason" }, "Why?"),
      reason,
      el("div", { class: "buttons" }, el("button", { type: "button", onclick: () => dialog.close() }, "Cancel"), el("button", { type: "button", class: "primary", onclick: reject }, "Reject")),
    );
    dialog.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      event.stopPropagation();
      reject();
    });
    this.screen.root.append(dialog);
    dialog.showModal();
  }

  /** @param {boolean} isSaving nothing can be typed meanwhile, since it would not be saved */
  setSaving(isSaving) {
    this.isSaving = isSaving;
    for (const element of [...this.cards, this.bar]) element.inert = isSaving;
  }

  /**
   * @param {"resolve" | "confirm" | "reject"} action
   * @param {string} done
   */
  async decide(action, done) {
    const note = this.note.value.trim();
    const focused = document.activeElement;
    clearTimeout(this.timer);
    this.checks++;
    this.keep(true);
    fill(this.failure);
    this.setSaving(true);
    try {
      await this.post(action, [...(action === "resolve" ? [this.output()] : []), `"note":${JSON.stringify(note || null)}`]);
    } catch (error) {
      if (this.screen.signal.aborted) return toast("The last case was not saved. Your edit to it is kept.");
      const code = error instanceof ApiError ? error.code : "";
      if (code === "already_decided") return go(location.hash);
      this.setSaving(false);
      if (code === "invalid_output") this.keep();
      if (focused instanceof HTMLElement) focused.focus();
      return code === "invalid_output" ? this.refuse() : fill(this.failure, `Not saved. ${sentence(error)} Your edit is kept, so you can try again.`);
    }
    dropDraft(this.found.id);
    toast(done);
    await goToNext(this.found.id, this.screen);
  }
}
