import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import { join } from "node:path";
import { scenario, until } from "../support/scene.ts";
import { documentStep, given, promptOf, turns } from "../support/scripted.ts";
import { smallPipeline } from "../ui/support/small_run.ts";
import { inTmux, tmuxScenario } from "../ui/support/tmux.ts";

scenario("comments are added, listed, deleted and sent by commands, and bad places are refused", async (scene) => {
  smallPipeline(scene);
  await scene.exits(3, ["run", "Write notes"]);
  const listed = async () => JSON.parse((await scene.exits(0, ["comments", "--json"])).stdout);
  const refusals = {
    "one.md:4": /has only 3 lines/,
    "one.md:0": /counted from 1/,
    "one.md:3-1": /ends before it starts/,
    "one.md:x": /PATH:LINE/,
    "none.md:1": /does not exist/,
    "../one.md:1": /not one of the run's files/,
    ".git": /not one of the run's files/,
  };
  await Promise.all(
    Object.entries(refusals).map(async ([place, why]) =>
      assert.match((await scene.exits(2, ["comment", place, "x"])).stderr, why)
    ),
  );
  await scene.exits(2, ["comment", "one.md:1", " "]);
  assert.match((await scene.exits(2, ["comment", "one.md", "3", "x"])).stderr, /write one\.md:3/);
  await scene.exits(2, ["comment", "one.md:1", "x"], { env: { GATEHOUSE_RUN: "any" } });
  await scene.exits(2, ["modify"]);
  assert.deepEqual(await listed(), []);

  const hostile = "say {{goal}} `id` \x1b]0;title\x07";
  await scene.exits(0, ["comment", "./one.md:3", hostile]);
  await scene.exits(0, ["comment", "one.md:1-2", "keep", "this"]);
  await scene.exits(0, ["comment", join(scene.repo, "README.md"), "a mistake"]);
  const left = (await scene.exits(0, ["comments", "--delete", "3"])).stdout;
  assert.match(left, /^Comment 3 is deleted/);
  assert.doesNotMatch(left, /mistake|title/);
  await scene.exits(2, ["modify", "--step", "nobody"]);
  assert.deepEqual((await listed()).map(({ status }) => status), ["pending", "pending"]);

  await scene.exits(3, ["modify"]);
  assert.match(
    scene.read("prompt-one", scene.out),
    /one\.md:3:\n> Written on turn 1\.\n\nsay \{\{goal\}\} `id`[^]*keep this/,
  );
  assert.deepEqual((await listed()).map(({ line, end_line, status, changed }) => [line, end_line, status, changed]), [
    [3, 3, "sent", true],
    [1, 2, "sent", false],
  ]);
  assert.match(
    (await scene.exits(0, ["comments"])).stdout,
    /1 {2}one\.md:3 {2}sent, changed here[^]*\+ Written on turn 2/,
  );

  scene.write({ "docs/a.md": "" });
  const cwd = join(scene.repo, "docs");
  await Promise.all(
    ["../one.md", "one.md", "one.md:2"].map((place) => scene.exits(0, ["comment", place, "more"], { cwd })),
  );
  assert.match((await scene.exits(3, ["approve"])).output, /3 comments have not been sent/);
});

tmuxScenario(
  "on a terminal without the screen, approving with an unsent comment asks first, and Modify sends it",
  async (scene) => {
    smallPipeline(scene);
    await scene.exits(3, ["run", "Write notes"]);
    await scene.exits(0, ["comment", "one.md:1", "a better title"]);
    await inTmux(scene, async (terminal) => {
      await terminal.run('gatehouse approve; echo "exit $?"');
      await terminal.shows("1 comment has not been sent", "Approve all the same? [y/N]");
      terminal.enter("");
      await terminal.shows("Nothing was decided", "exit 3");
      await terminal.run("gatehouse attach --plain");
      await terminal.shows("Choose 1-4");
      terminal.enter("2");
      await terminal.shows("to send with 1 comment");
      terminal.enter("");
      await until(() => scene.read("prompt-one", scene.out).includes("a better title"));
    });
  },
);

scenario(
  "a comment follows its file's renames, and one on an artifact goes only to the step that wrote it",
  async (scene) => {
    const steps = [{ id: "code", prompt: "Code" }, documentStep("doc")];
    const script = `case $step-$turn in
    code-1) seq 40 > old.py; seq 100 140 > gone.py ;;
    code-2) { echo top; cat mine.py; } > new.py; rm mine.py gone.py; echo other > other.py ;;
    doc-*) good ;;
  esac`;
    given(scene, script, { phases: [{ id: "both", steps }] });
    await scene.exits(3, ["run", "a goal"]);
    await scene.exits(0, ["comment", "old.py:20", "why?"]);
    await scene.exits(0, ["comment", "gone.py:1", "delete this"]);
    const { worktree_path } = await scene.state();
    renameSync(join(worktree_path, "old.py"), join(worktree_path, "mine.py"));
    await scene.exits(3, ["modify", "--step", "code"]);
    assert.match(promptOf(scene, "code", 2), /on mine\.py:20:\n> 20/);
    assert.match(
      (await scene.exits(0, ["comments"])).stdout,
      /^1 {2}new\.py:21 {2}sent, renamed from mine\.py\n[^]*^2 {2}gone\.py /m,
    );

    const before = turns(scene).length;
    await scene.exits(0, ["comment", "doc.md:1", "be exact"]);
    await scene.exits(3, ["modify"]);
    assert.deepEqual(turns(scene).slice(before), ["doc modify doc-1"]);
  },
);
