import assert from "node:assert/strict";
import { RUNTIMES } from "../../support/scene.ts";
import { smallPipeline } from "../support/small_run.ts";
import { inTmux, tmuxScenario } from "../support/tmux.ts";

/** Reads a line from the terminal, as a real editor would, and adds it to the file. */
const EDITOR = '#!/bin/sh\nprintf "editing: "\nread -r line\necho "$line" >> "$1"\n';

for (const [runtime, program] of RUNTIMES) {
  tmuxScenario(`a real terminal, under ${runtime}`, async (scene, t) => {
    smallPipeline(scene);
    await scene.exits(3, ["run", "Write notes"]);
    scene.write({ editor: EDITOR }, scene.bin);
    scene.env.EDITOR = "editor";
    const state = () => JSON.parse(scene.read("state.json", runDir));
    const { run_dir: runDir } = await scene.state();
    scene.program = program;

    await inTmux(scene, async (terminal) => {
      const found = terminal.modes();
      const attach = async () => {
        await terminal.run('gatehouse attach; echo "exit $?"');
        await terminal.shows("CHECKPOINT 1", "q leave");
      };
      const isRestored = async () => {
        await terminal.atPrompt();
        assert.deepEqual(terminal.modes(), found);
        terminal.paste("echo unmarked\n");
        await terminal.shows(/^unmarked$/m);
      };

      await t.step("the screen is taken over, without the mouse", async () => {
        await attach();
        assert.equal(terminal.modes().screen, "alternate=1 cursor=0 wrap=0 mouse=0");
        assert.notEqual(terminal.modes().line, found.line);
      });

      await t.step("a paste chooses nothing, and arrows move the mark", async () => {
        terminal.paste("1");
        terminal.press("Right", "Right");
        await terminal.shows(/▸ 3 .*Skip remaining/);
        assert.deepEqual(state().checkpoints, {});
      });

      await t.step("a resize is followed", async () => {
        terminal.tmux("resize-window", "-x", "120", "-y", "30");
        await terminal.shows("Phases", /╔═{84}╗/);
      });

      await t.step("feedback is typed, pasted, taken to an editor and sent", async () => {
        terminal.press("2");
        await terminal.shows("What should change?");
        terminal.press("é", "M-Enter");
        terminal.paste("日本\nb");
        terminal.press("C-j", "C-e");
        await terminal.shows("editing:");
        assert.deepEqual(terminal.modes(), found);
        terminal.enter("from the editor");
        await terminal.shows("Feedback", "from the editor");
        terminal.press("Enter");
        await terminal.shows("Written on turn 2", "1-4 choose");
        assert.equal(state().checkpoints[1].feedback, "é\n日本\nb\nfrom the editor");
      });

      await t.step("an edited artifact is validated and presented again", async () => {
        terminal.press("e");
        await terminal.shows("editing:");
        terminal.enter("```");
        await terminal.shows("CHECKPOINT 1", "edited files do not meet", "✗ ");
      });

      await t.step("Ctrl-Z restores the terminal, and fg takes it again", async () => {
        terminal.press("C-z");
        await isRestored();
        await terminal.run("fg");
        await terminal.shows("CHECKPOINT 1");
        terminal.press("?");
        await terminal.shows("mark the next choice");
        terminal.press("Escape");
        await terminal.shows("CHECKPOINT 1");
      });

      await t.step("q restores it", async () => {
        terminal.press("q");
        await isRestored();
      });

      await t.step("SIGTERM restores it", async () => {
        await attach();
        process.kill(terminal.job(), "SIGTERM");
        await isRestored();
      });

      await t.step("an error restores it, and is told without a stack trace", async () => {
        await attach();
        const saved = scene.read("state.json", runDir);
        scene.write({ "state.json": "{" }, runDir);
        assert.doesNotMatch(await terminal.shows("state.json", /exit [12]/), /^\s+at /m);
        scene.write({ "state.json": saved }, runDir);
        await isRestored();
      });
    });
  });

  tmuxScenario(`--plain asks for the choice on a line, under ${runtime}`, async (scene) => {
    smallPipeline(scene);
    scene.write({ hold: "" }, scene.out);
    scene.program = program;
    await inTmux(scene, async (terminal) => {
      await terminal.run('gatehouse run --plain "Write notes"; echo "exit $?"');
      await terminal.shows("working on one");
      terminal.enter("3");
      await terminal.shows(/^3$/m);
      Deno.removeSync(`${scene.out}/hold`);
      await terminal.shows("CHECKPOINT 1", /Choose 1-4.*:\s*$/);
      assert.match(terminal.modes().screen, /alternate=0/);
      for (const [line, answer] of [["4", /\[y\/N\]\s*$/], ["", /Choose.*:\s*$/], ["2", /Feedback.*:\s*$/]]) {
        terminal.enter(line);
        await terminal.shows(answer);
      }
      terminal.enter("be brief");
      await terminal.shows(/be brief[^]*CHECKPOINT 1[^]*Choose.*:\s*$/);
      terminal.enter("1");
      await terminal.shows(/CHECKPOINT 2[^]*Choose.*:\s*$/);
      terminal.press("C-d");
      await terminal.shows("exit 3");
      await terminal.run('gatehouse resume --plain; echo "again $?"');
      await terminal.shows(/Choose.*:\s*$/);
      terminal.press("C-c");
      await terminal.shows("The run waits", "again 3");
    }, { columns: 100, rows: 80 });
    const { checkpoints, waiting } = await scene.state();
    assert.deepEqual([checkpoints[1].status, checkpoints[1].history[0].feedback], ["approved", "be brief"]);
    assert.equal(waiting.checkpoint, 2);
  });
}
