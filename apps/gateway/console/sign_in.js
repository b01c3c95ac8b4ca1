// The sign-in page. The key is sent once, and the browser keeps only a cookie that no script can read.
import { ApiError, request } from "./api.js";
import { el } from "./dom.js";
import { sentence } from "./widgets.js";

/** @param {string} typed */
function keyIn(typed) {
  // A key that was copied from a message may come with quotes, spaces or a line break.
  return /tenon_[0-9a-f]+_[0-9a-f]+/.exec(typed.replace(/[\s\u200b-\u200d]/g, ""))?.[0];
}

/**
 * @param {string} typed
 * @returns {Promise<import("./router.js").Session>}
 */
async function submit(typed) {
  const key = keyIn(typed);
  if (!key) throw new Error(typed.trim() ? "That is not a key of this gateway. A key starts with “tenon_”." : "Paste your key first.");
  try {
    await request("ui/sign-in", { body: "", key });
  } catch (error) {
    if (error instanceof ApiError && error.status === 401) throw new Error("This key is unknown, expired or revoked.", { cause: error });
    throw error;
  }
  const session = JSON.parse(await request("ui/session"));
  if (!session.signed_in) throw new Error("Your browser did not keep the session. Allow cookies for this site.");
  return session;
}

/**
 * Show the sign-in page until a key is accepted. The screen under it is hidden, and keeps its edits.
 * @param {string} lead
 * @returns {Promise<import("./router.js").Session>}
 */
export function signIn(lead) {
  /** @type {(session: import("./router.js").Session) => void} */
  let resolve;
  const [focused, scrolled, title] = [document.activeElement, scrollY, document.title];
  const problem = el("p", { id: "sign-in-problem", class: "notice danger", role: "alert", hidden: true });
  const input = el("input", { id: "key", type: "password", autocomplete: "off", placeholder: "tenon_…", "aria-describedby": problem.id });
  const button = el("button", { class: "primary" }, "Sign in");
  const page = el(
    "div",
    { id: "sign-in", role: "main" },
    el("p", { class: "brand" }, el("img", { src: "ui/icon.svg", alt: "", width: 28, height: 28 }), "tenon"),
    el(
      "form",
      // The hidden screen's shortcuts must not hear these keys.
      { class: "card", onsubmit, onkeydown: (event) => event.stopPropagation() },
      el("h1", {}, "Sign in"),
      el("p", { class: "soft" }, lead),
      el("label", { for: input.id }, "Key"),
      input,
      problem,
      button,
    ),
    el("p", { class: "soft" }, "No key? Whoever runs this gateway can make one with ", el("code", {}, "tenon keys add"), "."),
  );

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    button.disabled = true;
    try {
      const session = await submit(input.value);
      page.remove();
      document.title = title;
      if (focused instanceof HTMLElement) focused.focus();
      scrollTo(0, scrolled);
      resolve(session);
    } catch (error) {
      problem.textContent = sentence(error);
      problem.hidden = button.disabled = false;
      input.ariaInvalid = "true";
      input.select();
    }
  }

  document.title = "Sign in · tenon";
  document.body.prepend(page);
  input.focus();
  return new Promise((done) => (resolve = done));
}

/** The page must then be loaded again. */
export async function signOut() {
  await request("ui/sign-out", { body: "", once: true }).catch((error) => {
    if (error.status !== 401) throw error; // else it has ended already
  });
  sessionStorage.clear();
  history.replaceState(null, "", location.pathname);
}
