import assert from "node:assert/strict";
import { Narrator } from "../../lib/ui/narrate.ts";
import { renderCheckpoint } from "../../lib/ui/panel.ts";
import { renderOutcome } from "../../lib/ui/summary.ts";
import { cutoffAndRepair, event, PLAIN, waiting } from "./support/states.ts";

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

Deno.test("at Delivery, plain output names only the commands that would be accepted", () => {
  const output = renderOutcome(waiting({ delivery: true }), { ...PLAIN, ascii: true }).join("\n");
  assert.deepEqual(output.match(/(?<=gatehouse ).*(?= --run)/g), [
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
