import { el, fill } from "./dom.js";

/** @param {import("./router.js").Screen} screen */
export default async function models({ root }) {
  fill(root, el("h1", {}, "Models"));
}
