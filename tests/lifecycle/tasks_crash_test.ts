import assert from "node:assert/strict";
import { killAtEachChange } from "../support/delivery.ts";
import { built, givenPlan, ONLY_TASKS, planOf } from "../support/plans.ts";
import { scenario, until } from "../support/scene.ts";

const finished = ({ tasks = [] }) => tasks.filter(({ status }) => status === "done").map(({ number }) => number);

async function deliversBoth(scene) {
  await scene.exits(0, ["approve", "--merge", "--commits"]);
  assert.equal(scene.git("log", "-2", "--format=%s"), "Add part 2\nAdd part 1");
  assert.equal(scene.read("tasks.md"), planOf(2).replaceAll("[ ]", "[x]"));
}

scenario("a kill in a task's turn repeats no finished task, and the agent's ticks are undone", async (scene) => {
  const tickAll = "sed 's/\\[ \\]/[x]/' tasks.md > t; mv t tasks.md";
  givenPlan(scene, 2, `build-2-*) if once 2; then ${tickAll}; hang; else build; fi ;;`, ONLY_TASKS);
  const { child, done } = scene.start(["run", "parts"]);
  await until(() => scene.exists("hanging", scene.out));
  child.kill("SIGKILL");
  await done;
  await scene.exits(3, ["resume"]);
  assert.deepEqual(built(scene).map((turn) => turn[0]), ["1", "2", "2"]);
  await deliversBoth(scene);
});

for (const side of ["before", "after"]) {
  scenario(`a kill ${side} any change of state repeats no finished task`, async (scene) => {
    givenPlan(scene, 2, "", ONLY_TASKS);
    scene.write({ built: "" }, scene.out);
    const kills = await killAtEachChange(scene, ["run", "parts"], side, async (nth) => {
      // The first change is the one that stores the run.
      if (side === "before" && nth === 1) return;
      const state = await scene.state();
      scene.write({ built: "" }, scene.out);
      if (state.status !== "waiting") await scene.exits(3, ["resume"]);
      assert.deepEqual(built(scene).filter((turn) => finished(state).includes(Number(turn[0]))), [], `kill ${nth}`);
      await deliversBoth(scene);
    });
    assert.ok(kills > 6);
  });
}
