/** Tells the server that someone is using the page, and clears a page that its person has left open. */

import { pageData } from "../js/page.js";
import { request } from "../js/request.js";

const REPORT_EVERY_MS = 5 * 60_000;

/**
 * `url` is null once the person has ended, and `forgets_after` is set on a page that must not outlast a shared
 * browser's key. Times are in seconds.
 * @type {{url: string | null, seen_at: number, forgets_after: number | null}}
 */
const { url, seen_at: seenAt, forgets_after: forgetsAfter } = pageData("presence");
let reportedAt = Math.min(1000 * seenAt, Date.now());
let timer = 0;

function reloadOnceForgotten() {
  clearTimeout(timer);
  if (forgetsAfter) timer = setTimeout(() => location.reload(), 1000 * (forgetsAfter + 1));
}

async function report() {
  if (!url || Date.now() - reportedAt < REPORT_EVERY_MS) return;
  reportedAt = Date.now();
  reloadOnceForgotten();
  const isForgotten = await request(url, { method: "POST" }, (response) => response.status === 403);
  if (isForgotten && forgetsAfter) location.reload();
}

reloadOnceForgotten();
for (const type of ["pointerdown", "pointermove", "keydown", "input", "wheel"]) {
  addEventListener(type, report, { capture: true, passive: true });
}
