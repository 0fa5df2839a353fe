import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { endingOfError, retryAfter, statedWait } from "../../lib/agents/provider_errors.ts";
import { ROOT } from "../support/scene.ts";

const AGENT = { name: "default", kind: "opencode", command: [], args: [], env: { TZ: "UTC" } };
/** The time at which the table's messages were sent. */
const NOW = Date.parse("2026-12-25T16:25:00Z");
const HOUR = 3_600_000;

/** An ending as the table writes it. */
function brief({ kind, cause, retryAfterMs, message }) {
  if (kind === "fatal") return `fatal: ${/^Agent "default" (.*?): .*\n[A-Z].*\.$/.exec(message)[1]}`;
  const detail = cause ?? (retryAfterMs && `${retryAfterMs} ms`);
  return [kind === "rate-limit" ? "wait" : kind, detail].filter(Boolean).join(": ");
}

const [, ...rows] = readFileSync(join(ROOT, "fixtures/provider_errors.tsv"), "utf8").trimEnd().split(/\r?\n/);
for (const [source, status, code, message, ending] of rows.map((row) => row.split("\t"))) {
  Deno.test(`${source}'s "${message.slice(0, 60)}" ends as ${ending}`, () => {
    assert.equal(brief(endingOfError(AGENT, { message, status: Number(status) || null, code }, NOW)), ending);
  });
}

Deno.test("a spent monthly quota goes to the fallback, if there is one", () => {
  const ending = endingOfError({ ...AGENT, fallback: "spare" }, { message: "402 You have no quota", status: 402 });
  assert.deepEqual(ending, { kind: "rate-limit", cause: "no quota left" });
});

Deno.test("a reset time is read in its zone, across midnight, the new year and summer time", () => {
  const hours = (text, zone = "UTC", now = NOW) => statedWait(text, zone, now) / HOUR;
  assert.equal(hours("resets 1:25am (UTC)"), 9);
  assert.equal(hours("resets 12:25pm (America/New_York)"), 1);
  assert.equal(hours("try again at 12:25 AM.", "Europe/Berlin"), 7);
  assert.equal(hours("resets Jan 1 at 4:25pm"), 7 * 24);
  assert.equal(hours("resets Mar 28, 12pm (Europe/Berlin)", "UTC", Date.parse("2027-03-27T11:00:00Z")), 23);
  assert.equal(hours("try again in 1 day, 2 hours and 30 minutes"), 26.5);
});

Deno.test("a reset time that has just passed, or cannot be read, is no advice", () => {
  for (const text of ["try again at 4:24 PM.", "resets Dec 24, 5pm", "resets 5pm (Middle/Earth)", "try again later"]) {
    assert.equal(statedWait(text, "UTC", NOW), undefined, text);
  }
});

Deno.test("Retry-After is read as seconds or as a date", () => {
  assert.equal(retryAfter("1.5"), 1500);
  assert(retryAfter(new Date(Date.now() + 2 * HOUR).toUTCString()) > HOUR);
  assert.equal(retryAfter("soon"), undefined);
});
