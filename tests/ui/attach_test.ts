import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { isAlive, until } from "../support/scene.ts";
import { smallPipeline } from "./support/small_run.ts";
import { childOf, inTmux, tmuxScenario } from "./support/tmux.ts";

/** Starts a run on the terminal, whose agent works until the returned function is called. */
async function startHeld(scene, terminal) {
  smallPipeline(scene);
  scene.write({ hold: "" }, scene.out);
  await terminal.run('gatehouse run "Write notes"; echo "exit $?"');
  await terminal.shows("Activity", "working on one");
  return () => rmSync(join(scene.out, "hold"));
}

tmuxScenario("a run outlives its terminal, and attach follows it and a decision from another shell", async (scene) => {
  let screen;
  const release = await inTmux(scene, async (terminal) => {
    const release = await startHeld(scene, terminal);
    screen = terminal.job();
    return release;
  });
  await until(() => !isAlive(screen), "the screen's process to end with its terminal");
  assert.equal((await scene.state()).status, "running");

  await inTmux(scene, async (terminal) => {
    await terminal.run('gatehouse attach; echo "exit $?"');
    await terminal.shows("running", "working on one");
    terminal.press("3");
    release();
    await terminal.shows("CHECKPOINT 1");
    await scene.exits(3, ["approve"]);
    await terminal.shows("CHECKPOINT 2");
    terminal.press("q");
    await terminal.shows("gatehouse approve", /exit \d/);
  });
  const { usage, skip_all } = await scene.state();
  assert.deepEqual([usage.turns, skip_all], [2, false]);
});

tmuxScenario(
  "a dead engine is noticed and resumed, and Ctrl-C stops the next one",
  (scene) =>
    inTmux(scene, async (terminal) => {
      await startHeld(scene, terminal);
      process.kill(childOf(terminal.job()), "SIGKILL");
      await terminal.shows("was interrupted", "The engine is not running");
      terminal.press("r");
      await terminal.shows("running", /working on one[^]*working on one/);
      terminal.press("C-c");
      await terminal.shows("Stop the run?");
      terminal.press("y");
      await terminal.shows("exit 130");
      assert.equal((await scene.state()).status, "interrupted");
    }),
);

tmuxScenario(
  "a bare gatehouse starts a run from a typed goal, and lists it",
  (scene) =>
    inTmux(scene, async (terminal) => {
      smallPipeline(scene);
      scene.git("mv", "gatehouse.yaml", "other.yaml");
      await terminal.run("gatehouse --config other.yaml");
      await terminal.shows("Goal of a new run");
      terminal.enter("Write notes");
      await terminal.shows("CHECKPOINT 1");
      terminal.press("q");
      await terminal.shows(/▸ .*◆ waiting +one .*Write notes/);
      terminal.press("Enter");
      await terminal.shows("CHECKPOINT 1");
      assert.match(scene.read("prompt-one", scene.out), /Write notes/);
      terminal.press("q");
      await terminal.shows("Enter open");
      terminal.press("q");
      await terminal.run('gatehouse --plain; echo "exit $?"');
      await terminal.shows(/◆ waiting +high .*Write notes\nexit 0/);
    }),
);

tmuxScenario("TERM=dumb gets the line prompt and no escape sequence", (scene) =>
  inTmux(scene, async (terminal) => {
    smallPipeline(scene);
    terminal.tmux("pipe-pane", 'cat > "$OUT/bytes"');
    await terminal.run('TERM=dumb gatehouse run "Write notes"');
    await until(() => scene.exists("bytes", scene.out) && scene.read("bytes", scene.out).includes("Choose 1-4"));
    assert.match(scene.read("bytes", scene.out), /CHECKPOINT 1/);
    assert.ok(!scene.read("bytes", scene.out).includes("\x1b"));
  }));
