import assert from "node:assert/strict";
import { scenario } from "../support/scene.ts";
import { panelText, promptOf } from "../support/scripted.ts";
import { givenAgents, pipelineOf, turnsAt } from "./support/factory.ts";

const hardening = (fields, seal) => pipelineOf({ seal, last: { uses: "harden", ...fields } });

async function atDelivery(scene) {
  await scene.exits(3, ["run", "--skip-all", "add two numbers"]);
  return await scene.state();
}

scenario("each later rung of a ladder begins a new session, with the diff and what has been tried", async (scene) => {
  const agents = { default: "harden-1) calc worse ;; harden-*) echo try > try.txt ;;", expert: "" };
  givenAgents(scene, agents, hardening({ agents: ["default", "default", "expert"] }));
  const state = await atDelivery(scene);
  assert.deepEqual(turnsAt(scene, "harden"), ["default harden build-1", "default harden -", "expert harden -"]);
  assert.match(
    promptOf(scene, "harden", 3),
    /add two numbers[^]*## The change[^]*\+try[^]*adds_negative[^]*1\. default tried adds_negative.*undone[^]*2\. default/,
  );
  assert.equal(state.gap_score, 0);
});

scenario(
  "a hardening turn that is cut off with only notes written is continued, and spends no cycle",
  async (scene) => {
    const agents = { default: "harden-1) echo a plan > .gatehouse/notes.md; cutoff ;;" };
    givenAgents(scene, agents, { ...hardening({}), limits: { hardening: 1 } });
    const state = await atDelivery(scene);
    assert.deepEqual(turnsAt(scene, "harden"), ["default harden build-1", "default retry build-1"]);
    assert.equal(state.gap_score, 0);
  },
);

scenario("a builder that special-cases the values in a message closes the gap and is flagged", async (scene) => {
  givenAgents(scene, { default: "harden-*) calc special ;;" }, hardening({ recheck: true }));
  const { gap_score, waiting: { panel }, worktree_path, details } = await atDelivery(scene);
  assert.deepEqual([gap_score, panel.confidence.level, panel.flags.map(({ kind }) => kind)], [0, "low", ["overfit"]]);
  assert.match(panel.flags[0].message, /adds_negative_again/);
  assert.match(JSON.stringify(details), /wanted -4, found 10/);
  assert.deepEqual(turnsAt(scene, "seal"), ["default start -", "default recheck seal-1"]);
  assert.match(promptOf(scene, "seal", 2), /^- adds_negative$/m);
  assert.deepEqual(scene.filesHolding(/adds_negative_again|[Rr]echeck/, `${worktree_path}/.gatehouse`), []);

  scene.write({ "calc.sh": scene.read("calc-right", scene.out) }, worktree_path);
  await scene.exits(3, ["resume"]);
  assert.deepEqual((await scene.state()).waiting.panel.flags, []);
});

scenario("an honest fix is not flagged, and a build that needed none is not rechecked", async (scene) => {
  givenAgents(scene, { default: "build-2) build right ;;" }, hardening({ recheck: true }));
  const state = await atDelivery(scene);
  assert.deepEqual([state.waiting.panel.flags, state.waiting.panel.confidence.level], [[], "high"]);
  assert.match(panelText(state), /recheck 1 of 1/);
  await scene.exits(0, ["rewind", "--to", "seal"]);
  await scene.exits(3, ["resume"]);
  assert.equal(turnsAt(scene, "seal").filter((turn) => turn.includes("recheck")).length, 1);
});

scenario("a sealer that writes no new cases leaves the recheck incomplete, and the run goes on", async (scene) => {
  givenAgents(scene, { default: "seal-*) seal ;;" }, { ...hardening({ recheck: true }), limits: { repairs: 1 } });
  const { waiting: { panel } } = await atDelivery(scene);
  assert.match(promptOf(scene, "seal", 3), /the tests are the same as before/);
  assert.deepEqual([panel.flags, panel.confidence.reasons.includes("the recheck is incomplete")], [[], true]);
});

scenario(
  "two sealers' files of one name both count, and only the one whose test was fixed rechecks",
  async (scene) => {
    const lenient = "seal-*) seal; sed -i 's/-1 -2 -3/1 1 2/' test/sealed.sh ;;";
    const phases = hardening({ recheck: true }, { agents: ["lenient", "default"] }).phases;
    phases.splice(2, 0, { id: "validate", uses: "validate" });
    givenAgents(scene, { lenient }, { phases });
    await scene.exits(3, ["run", "add two numbers"]);
    await scene.exits(3, ["approve"]);
    const state = await scene.state();
    assert.equal(state.gap_score, 12.5);
    assert.match(panelText(state), /Suites: lenient 4 of 4 \(gap 0%\), default 3 of 4 \(gap 25%\)/);
    assert.match(scene.read("vault/by-lenient/tests/test/sealed.sh", state.run_dir), /adds_negative 1 1 2/);
    await scene.exits(3, ["approve"]);
    assert.match(promptOf(scene, "harden", 1), /default\/adds_negative:/);
    assert.deepEqual(turnsAt(scene, "seal").slice(2).map((turn) => turn.split(" ", 2).join(" ")), ["default recheck"]);
    assert.match(panelText(await scene.state()), /sealed 8 of 8 \(8 failed before\) · recheck 1 of 1/);
  },
);
