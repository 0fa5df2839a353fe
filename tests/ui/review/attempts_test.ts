import assert from "node:assert/strict";
import { givenAgents, pipelineOf } from "../../steps/support/factory.ts";
import { inTmux, poll, tmuxScenario } from "../support/tmux.ts";

tmuxScenario("another builder's attempt can be read but not commented on, and p picks it", async (scene) => {
  const builders = { right: "build-*) build right ;;", flawed: "build-*) build flawed ;;" };
  givenAgents(scene, builders, pipelineOf({ build: { agents: ["right", "flawed"] } }));
  await scene.exits(3, ["run", "add two numbers"]);
  await inTmux(scene, async (terminal) => {
    await terminal.run("gatehouse attach");
    await terminal.shows("right (chosen)");
    assert.doesNotMatch(await terminal.step(["d"], "Attempt by flawed", "c comment"), /pick/);
    const attempt = await terminal.step(["h"], "[Attempt by flawed]", "━━ calc.sh", "p pick this attempt");
    assert.doesNotMatch(attempt, /c comment|x drop|r read/);
    await terminal.step(["p"], "Pick the attempt by flawed?");
    await terminal.step(["y"], "flawed (chosen)");
  });
  const { worktree_path } = await poll(async () => {
    const state = await scene.state();
    return state.waiting && state;
  });
  assert.equal(scene.read("calc.sh", worktree_path), scene.read("calc-flawed", scene.out));
});
