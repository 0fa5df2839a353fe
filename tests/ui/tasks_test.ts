import assert from "node:assert/strict";
import { givenPlan, ONLY_TASKS } from "../support/plans.ts";
import { inTmux, tmuxScenario } from "./support/tmux.ts";

tmuxScenario("a person follows a plan's tasks, reads each one's diff, and takes a commit for each", async (scene) => {
  givenPlan(scene, 3, 'build-2-*) until [ -e "$OUT/go" ]; do sleep 0.02; done; build ;;', ONLY_TASKS);
  await inTmux(scene, async (terminal) => {
    await terminal.run("gatehouse run parts");
    await terminal.shows("task 2 of 3", /✓ 1 1\. Part 1/, /3 3\. Part 3/);
    scene.write({ go: "" }, scene.out);
    await terminal.shows("3 of 3 tasks built");
    await terminal.step(["d"], "[Whole run]");
    for (const task of [1, 2, 3]) {
      const text = await terminal.step(["Tab"], `[Task ${task}]`, `part-${task}.txt`, `+ part ${task}`);
      assert.deepEqual(text.match(/\+ part \d/g), [`+ part ${task}`]);
    }
    await terminal.step(["Escape"], "CHECKPOINT");
    await terminal.step(["1"], "c a commit for each task");
    await terminal.step(["c"], "delivered");
  });
  assert.equal(scene.git("log", "-3", "--format=%s"), "Add part 3\nAdd part 2\nAdd part 1");
});
