import assert from "node:assert/strict";
import { givenCalculator } from "../support/calculator.ts";
import { scenario } from "../support/scene.ts";
import { panelText, promptOf } from "../support/scripted.ts";

/** Runs these steps straight through to Delivery. A word stands for the step that uses that kind. */
async function runThrough(scene, steps, cases) {
  const phases = steps.map((step) => ({ ...(step.id ? step : { id: step, uses: step }), checkpoint: false }));
  givenCalculator(scene, cases, { phases });
  await scene.exits(3, ["run", "add two numbers"]);
  return await scene.state();
}

scenario("hardening measures a seal that was made after the last validation", async (scene) => {
  const state = await runThrough(scene, ["build", "validate", "seal", "harden"]);
  assert.match(panelText(state), /gap 25% before, 0% after 1 cycle/);
  assert.match(promptOf(scene, "harden", 1), /adds_negative/);
});

scenario("what a later step changes is measured too", async (scene) => {
  const steps = ["seal", "build", "validate", { id: "tidy", prompt: "Tidy up." }];
  const { waiting } = await runThrough(scene, steps, "build-1) build right ;; tidy-1) calc worse ;;");
  assert.deepEqual(waiting.panel.confidence, { level: "low", reasons: ["gap score 75%"] });
});

scenario("sealed tests that no step runs, and a test command that runs none, are Low", async (scene) => {
  const { waiting } = await runThrough(scene, ["seal", "build"], `build-1) build; put open.sh 'echo "# pass 0"' ;;`);
  assert.deepEqual(waiting.panel.confidence, {
    level: "low",
    reasons: ["no step runs the sealed tests", "the test command ran no test"],
  });
});
