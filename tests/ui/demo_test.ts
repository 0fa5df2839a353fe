import assert from "node:assert/strict";
import { inTmux, tmuxScenario } from "./support/tmux.ts";

tmuxScenario(
  "a person takes the demo from its first checkpoint to the merge, by keyboard",
  (scene) =>
    inTmux(scene, async (terminal) => {
      await terminal.run('gatehouse demo; echo "exit $?"');
      await terminal.shows("CHECKPOINT 1", "Medium (cut off, salvaged, 1 repair)");
      terminal.press("a");
      await terminal.shows("↻ cut off (length) · 1 of 1 artifact fresh · 2 findings", "repair 1/2");
      terminal.press("v", "G");
      await terminal.shows("Open questions");
      terminal.press("q");
      await terminal.shows("CHECKPOINT 1");
      terminal.press("Enter");

      await terminal.shows("CHECKPOINT 2", "sealed tests");
      terminal.press("3");

      await terminal.shows("CHECKPOINT 5 — Delivery", "skipping checkpoints", "Reject", "1 concern", "Try it: d opens");
      terminal.press("f");
      await terminal.shows("runs it as a formula", "2. Contacts keep their order. (proved: keeps_order)");
      terminal.press("Space");
      await terminal.shows("Sealed tests: 5 of 5 passed", "Before: gap score 20%");
      await terminal.step(["S"], "Sealed: test/sealed.sh", "expect doubles_quote");
      await terminal.step(["d"], "━━ contacts.sh");
      await terminal.step(["n"], /1 \+ csv_field.*\n.*▌.*! Concern/);
      await terminal.step(["y", "2"], "1 comment to send");
      await terminal.step(["Enter"], "Press d to see what came of your feedback");
      await terminal.step(["d"], "✓ Sent · changed here", "so that no spreadsheet runs it");
      await terminal.step(["q"], "CHECKPOINT 5");
      terminal.press("1");
      await terminal.shows("Merge this work into main?");
      terminal.press("y");
      await terminal.shows("Merged into main", "name,note", "exit 0");
      assert.equal(terminal.modes().screen, "alternate=0 cursor=1 wrap=1 mouse=0");
    }),
);
