// Reviews the compiled demo's work in tmux, and draws that screen as docs/review.svg, which the README shows.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, Scene } from "../tests/support/scene.ts";
import { inTmux } from "../tests/ui/support/tmux.ts";
import { DARK, terminalSvg } from "./terminal_svg.ts";

const SIZE = { columns: 116, rows: 34 };

const scene = new Scene();
try {
  const screen = await inTmux(scene, async (terminal) => {
    // This is the background that tmux reports when Gatehouse asks.
    terminal.tmux("set", "-g", "window-style", `bg=${DARK.background}`);
    await terminal.run("COLORTERM=truecolor TERM=tmux-256color gatehouse demo");
    await terminal.shows("CHECKPOINT 1");
    await terminal.step(["3"], "CHECKPOINT 5", "What is merged");
    await terminal.step(["d"], "0 of 3 read");
    await terminal.step(["r"], "1 of 3 read");
    await terminal.step(["}", "j", "j", "c"], "Comment on contacts.sh:13");
    terminal.paste("Mention export in the README too.");
    await terminal.shows("README too.");
    await terminal.step(["Enter", "n"], "1 comment to send", "make it yours");
    return terminal.tmux("capture-pane", "-p", "-e", "-N");
  }, SIZE);
  writeFileSync(join(ROOT, "docs/review.svg"), await terminalSvg(screen, SIZE.columns, SIZE.rows, DARK));
} finally {
  await scene.dispose();
}
