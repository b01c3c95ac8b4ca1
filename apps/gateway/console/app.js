// The shell: the session, the navigation, and the screen that the address names.
import { get, onSessionEnd } from "./api.js";
import { el, fill } from "./dom.js";
import models from "./models.js";
import review from "./review.js";
import { hasUnsavedEdits, reloadWithoutAsking } from "./review_draft.js";
import { currentPlace, href } from "./router.js";
import { signIn, signOut } from "./sign_in.js";
import traffic from "./traffic.js";
import { sentence, setCount, toast } from "./widgets.js";

const SCREENS = [
  { name: "review", title: "Review", draw: review },
  { name: "traffic", title: "Traffic", draw: traffic },
  { name: "models", title: "Models", draw: models },
];

const header = /** @type {HTMLElement} */ (document.getElementById("top"));
const account = /** @type {HTMLElement} */ (document.getElementById("account"));
const nav = /** @type {HTMLElement} */ (document.querySelector("nav"));
const main = /** @type {HTMLElement} */ (document.querySelector("main"));

/** @type {import("./router.js").Session} */
let session;
/** @type {Promise<void> | undefined} */
let renewal;
let leaving = new AbortController();

/**
 * @param {unknown} error
 * @param {() => unknown} retry
 */
function failure(error, retry) {
  return el(
    "section",
    { class: "card blank", role: "alert" },
    el("h2", {}, "This page could not be loaded"),
    el("p", {}, sentence(error)),
    el("button", { type: "button", onclick: retry }, "Try again"),
  );
}

/** @param {import("./router.js").Screen} screen */
async function unknown({ root }) {
  fill(root, el("section", { class: "card blank" }, el("h2", {}, "There is nothing here"), el("a", { href: href([]) }, "Go to the start")));
}

/** Whoever has cases to decide starts at them. The query of /ui, as in a link to the report, goes to the Traffic screen. */
async function startAddress() {
  const query = new URLSearchParams(location.search);
  const reviews = !query.size && (session.serves ? session.key?.reviewer : (await countOpenCases()) > 0);
  return href([reviews ? "review" : "traffic"], query);
}

async function show() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  if (!currentPlace().path.length) {
    const address = await startAddress();
    if (signal.aborted) return;
    history.replaceState(null, "", location.pathname + address);
  }
  const { path, query } = currentPlace();
  const screen = SCREENS.find(({ name }) => name === path[0]) ?? { name: "unknown", title: "Not found", draw: unknown };
  const root = el("div", { class: `screen ${screen.name}-screen`, "aria-busy": true });
  fill(main, root);
  document.title = `${screen.title} · tenon`;
  for (const link of nav.querySelectorAll("a")) {
    if (link.dataset.screen === screen.name) link.setAttribute("aria-current", "page");
    else link.removeAttribute("aria-current");
  }
  try {
    await screen.draw({ root, path: path.slice(1), query, signal, session });
  } catch (error) {
    if (!signal.aborted) fill(root, failure(error, show));
  }
  root.removeAttribute("aria-busy");
}

function showAccount() {
  const { key } = session;
  if (!key) return fill(account, el("span", {}, session.serves ? "Local gateway" : "Local store"));
  const holder = [key.name, key.tenant, key.reviewer && "reviewer", key.monitor && "monitor"].filter(Boolean).join(" · ");
  function leave() {
    if (hasUnsavedEdits() && !confirm("Sign out, and lose the edits that you have not saved?")) return;
    signOut().then(reloadWithoutAsking, (error) => toast(`You are still signed in. ${sentence(error)}`));
  }
  fill(account, el("span", { title: `Key ${key.id}` }, holder), el("button", { type: "button", onclick: leave }, "Sign out"));
}

async function renew() {
  const before = session.key?.tenant;
  session = await signIn("Your session has ended. Sign in again, and carry on where you were.");
  renewal = undefined;
  showAccount();
  // Another tenant must neither see what was on the screen nor send what was waiting.
  if (session.key?.tenant !== before) {
    fill(main);
    reloadWithoutAsking();
    await new Promise(() => {});
  }
}

/** The list of cases keeps this count itself, and reports a store that fails. */
async function countOpenCases() {
  const queue = await get("v1/queue", { query: { limit: 1 }, once: true }).catch(() => null);
  if (queue) setCount("review", queue.counts.open);
  return queue?.counts.open ?? 0;
}

async function start() {
  session = await get("ui/session");
  if (!session.signed_in) session = await signIn("Paste the key that you were given.");
  onSessionEnd(() => (renewal ??= renew()));
  fill(nav, SCREENS.map(({ name, title }) => el("a", { href: href([name]), "data-screen": name }, title, el("span", { class: "count" }))));
  showAccount();
  header.hidden = false;
  addEventListener("hashchange", show);
  await show();
  if (currentPlace().path.join("/") !== "review") await countOpenCases();
}

start().catch((error) => fill(main, failure(error, () => location.reload())));
