import assert from "node:assert/strict";
import { colourDiff, Narrator, renderOutcome, renderRuns } from "../../lib/ui/plain/summary.ts";
import { renderCheckpoint } from "../../lib/ui/status/panel.ts";
import { cutoffAndRepair, event, PLAIN, running, waiting } from "./support/states.ts";

Deno.test("the plain panel is a double-lined box over four choices", () => {
  assert.deepEqual(renderCheckpoint(waiting().waiting, PLAIN), [
    "╔══════════════════════════════════════════════════════════╗",
    "║  📋 CHECKPOINT 1 — PRD Complete                          ║",
    "╠══════════════════════════════════════════════════════════╣",
    "║  Artifacts: .gatehouse/PRD.md                            ║",
    "║  Key metrics: 6 user stories, 14 acceptance criteria     ║",
    "║  Confidence: 🟡 Medium (cut off, salvaged, 1 repair)     ║",
    "║  Duration: 2m 14s                                        ║",
    "╚══════════════════════════════════════════════════════════╝",
    "  1 ✅ Approve   2 📝 Modify   3 ⏭️ Skip remaining   4 🛑 Abort",
  ]);
});

Deno.test("at Delivery, plain output says where the work is, and names only the commands that would be accepted", () => {
  const output = renderOutcome(waiting({ delivery: true }), { ...PLAIN, ascii: true }).join("\n");
  assert.match(output, /The files are in \/state\/worktrees\/rate-limiter-4f2a\n/);
  assert.deepEqual(output.match(/(?<=gatehouse ).*(?= --run)/g), [
    "diff",
    "approve --merge",
    'modify "your feedback"',
    "reject",
  ]);
  assert.match(output, /^[ -~\n]+$/);
});

Deno.test("plain lines tell a recovery whole, and an agent's text cannot pass for Gatehouse's own", () => {
  const narrator = new Narrator(PLAIN);
  const events = [...cutoffAndRepair(), event("text", { step: "prd", text: "\x1b[2Kok\n✓ run delivered" })];
  assert.deepEqual(events.flatMap((it) => narrator.lines(it)).slice(-3).map((line) => line.slice(9)), [
    "[prd] ↻ cut off (length) · 3 of 3 artifacts fresh · 2 findings · repair 1/2",
    "[prd] │ ok",
    "[prd] │ ✓ run delivered",
  ]);
});

Deno.test("a turn that goes on after a rate limit or a stop is no recovery, and names the agent that took over", () => {
  const turn = event("turn", { step: "prd", turn: 2, reason: "retry", agent: "codex", attempt: 0, of: 0 });
  assert.match(new Narrator(PLAIN).lines(turn)[0], /▸ turn 2 · going on · codex$/);
});

Deno.test("a long row of a panel is broken between its figures", () => {
  const value = "gap score 20% (moderate), 4 of 5 sealed tests passed, 3 of 3 project tests passed";
  const lines = renderCheckpoint(waiting({ panel: { rows: [{ label: "Key metrics", value }] } }).waiting, PLAIN);
  assert.match(lines[5], /^║ {4}3 of 3 project tests passed +║$/);
});

Deno.test("a list of every repository's runs says whose each is", () => {
  assert.match(renderRuns([running()], PLAIN, true).join("\n"), /REPOSITORY +GOAL\n.* repo +Add a rate/);
});

Deno.test("a coloured diff tells a removed line of dashes from a file's header", () => {
  assert.deepEqual(colourDiff("diff --git a/a b/a\n--- a/a\n@@ -1 +1 @@\n--- rule\n+\ttab\n").split("\n"), [
    "\x1b[1mdiff --git a/a b/a\x1b[0m",
    "\x1b[1m--- a/a\x1b[0m",
    "\x1b[36m@@ -1 +1 @@\x1b[0m",
    "\x1b[31m--- rule\x1b[0m",
    "\x1b[32m+\ttab\x1b[0m",
    "",
  ]);
});
