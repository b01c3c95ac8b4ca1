// One case: its input beside its answer, which can be edited until the case is decided.
import { ApiError } from "./api.js";
import { el, fill } from "./dom.js";
import { Form } from "./form.js";
import { clone, stringify } from "./json.js";
import { loadCase } from "./review_answer.js";
import { dropDraft, readDraft, saveDraft } from "./review_draft.js";
import { Editor, replyList } from "./review_editor.js";
import { goToNext, reasonChip, STATES, when } from "./review_queue.js";
import { Source } from "./review_source.js";
import { go, href } from "./router.js";

/** @typedef {import("./review_answer.js").Case} Case */
/** @typedef {import("./router.js").Screen} Screen */

/**
 * @param {Case} found
 * @param {string} title
 * @param {import("./json.js").Value} value
 */
function frozenAnswer(found, title, value) {
  const form = new Form(found.shape, clone(value), () => {});
  form.freeze();
  return el("section", { class: "card answer", "aria-label": title }, el("h2", {}, title), form.element);
}

/**
 * The decision, and above it any edit of this reviewer's that came too late.
 * @param {Case} found
 * @param {Screen} screen
 */
function decided(found, screen) {
  const resolution = found.exact.get("resolution");
  const isApproved = found.state === "resolved";
  const draft = readDraft(found.id);
  // The server may have stored this very edit, though its reply never came.
  const isStored = draft && (draft.note.trim() || null) === found.note && (isApproved ? stringify(draft.value) === stringify(resolution) : Boolean(found.note));
  const lost = isStored ? undefined : draft;
  if (isStored) dropDraft(found.id);
  if (lost) saveDraft(found.id, { ...lost, isLate: true });
  const verb = !isApproved ? "rejected" : found.audit ? (found.confirmed ? "confirmed" : "corrected") : "approved";
  function discard() {
    dropDraft(found.id);
    go(location.hash);
  }
  const notice = el(
    "div",
    { class: `notice outcome ${lost ? "warning" : isApproved ? "success" : ""}`, role: lost ? "alert" : null },
    el(
      "div",
      {},
      el("p", {}, el("b", {}, found.decided_by ? `${found.decided_by} ${verb} this case ` : `This case was ${verb} `), found.decided && when(found.decided), "."),
      found.note && el("p", { class: "passage", dir: "auto" }, `Note: ${found.note}`),
      lost && el("p", {}, "A case is decided only once, so your edit was not saved. It is kept below."),
    ),
    lost && el("button", { type: "button", onclick: discard }, "Discard my edit"),
    el("button", { type: "button", onclick: () => goToNext(found.id, screen, Boolean(draft)) }, "Next case"),
  );
  const mine = lost && frozenAnswer(found, "Your edit", lost.value);
  if (lost?.note) mine?.append(el("p", { class: "passage" }, `Your note: ${lost.note}`));
  return { notice, cards: [mine, isApproved && frozenAnswer(found, "Stored answer", resolution), replyList(found, !isApproved)] };
}

/** @param {Screen} screen */
export async function showCase(screen) {
  const { root, path, query, signal } = screen;
  const back = el("a", { class: "back", href: href(["review"], query) }, "← Queue");
  let found;
  try {
    found = await loadCase(path[0], signal);
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 404)) throw error;
    return fill(root, back, el("div", { class: "card blank" }, el("h1", {}, "There is no such case"), el("p", {}, "It may have been removed, or your key may not cover it.")));
  }
  const source = new Source(found, (place) => editor?.focusOn(place));
  const editor = found.state === "open" ? new Editor(found, source, screen) : undefined;
  const { notice, cards } = editor ?? decided(found, screen);
  const title = el("h1", { tabindex: -1 }, found.workflow);
  fill(
    root,
    back,
    el(
      "div",
      { class: "case-heading" },
      title,
      reasonChip(found),
      !editor && el("span", { class: "chip" }, STATES[found.state]),
      el("span", { class: "soft" }, "Queued ", when(found.time), found.tenant && ` for ${found.tenant}`, ` · Case ${found.id}`),
    ),
    notice,
    el("div", { class: "case" }, source.element, el("div", { class: "answers" }, cards)),
    editor?.bar,
  );
  scrollTo(0, 0);
  title.focus({ preventScroll: true });
  await editor?.check();
}
