// The Review screen: the queue at #/review, and one case at #/review/ID.
import { showCase } from "./review_case.js";
import { showQueue } from "./review_queue.js";

/** @param {import("./router.js").Screen} screen */
export default function review(screen) {
  return screen.path.length ? showCase(screen) : showQueue(screen);
}
