// The shell: the navigation, and the screen that the address names.
import { get } from "./api.js";
import { el, fill } from "./dom.js";
import models from "./models.js";
import review from "./review.js";
import { currentPlace, href, remember } from "./router.js";
import traffic from "./traffic.js";
import { sentence } from "./widgets.js";

const SCREENS = [
  { name: "review", title: "Review", draw: review },
  { name: "traffic", title: "Traffic", draw: traffic },
  { name: "models", title: "Models", draw: models },
];

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const nav = /** @type {HTMLElement} */ (document.querySelector("nav"));
let leaving = new AbortController();

/** @param {import("./router.js").Session} session */
async function show(session) {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  if (!currentPlace().path.length) remember(href(["traffic"]));
  const { path, query } = currentPlace();
  const screen = SCREENS.find(({ name }) => name === path[0]) ?? SCREENS[1];
  const root = el("div", { class: `screen ${screen.name}-screen`, "aria-busy": true });
  fill(main, root);
  document.title = `${screen.title} · tenon`;
  for (const link of nav.querySelectorAll("a")) link.ariaCurrent = link.dataset.screen === screen.name ? "page" : null;
  try {
    await screen.draw({ root, path: path.slice(1), query, signal, session });
  } catch (error) {
    if (!signal.aborted) fill(root, el("p", { class: "notice danger", role: "alert" }, sentence(error)));
  }
  root.ariaBusy = null;
}

const session = await get("ui/session");
fill(nav, SCREENS.map(({ name, title }) => el("a", { href: href([name]), "data-screen": name }, title, el("span", { class: "count" }))));
/** @type {HTMLElement} */ (document.getElementById("top")).hidden = false;
addEventListener("hashchange", () => show(session));
await show(session);
