import assert from "node:assert/strict";
import { givenCalculator } from "../support/calculator.ts";
import { scenario } from "../support/scene.ts";
import { documentStep, given, panelText, promptOf, turns } from "../support/scripted.ts";

const work = (...steps) => ({ phases: [{ id: "work", steps }] });
const lint = {
  id: "lint",
  run: 'echo ran >> "$OUT/lint"; grep "Turn 2" doc.md || { echo too early; exit 1; }',
  on_fail: "doc",
};
const REVIEW =
  `finds() { put .gatehouse/REVIEW.json '{"findings":[{"path":"calc.sh","line":1,"severity":"'$1'","message":"Signs are dropped."}]}'; }
  passes() { put .gatehouse/REVIEW.json '{"findings":[]}'; }`;

scenario("a failed command goes back to the earlier step's session, and all from there runs again", async (scene) => {
  given(scene, "good", work(documentStep("doc"), documentStep("between"), lint, documentStep("after")));
  const { stdout } = await scene.exits(3, ["run", "a goal"]);
  assert.deepEqual(turns(scene), [
    "doc start -",
    "between start -",
    "doc rework doc-1",
    "between rework between-1",
    "after start -",
  ]);
  assert.match(promptOf(scene, "doc", 2), /"lint" failed[^]*too early/);
  assert.match(promptOf(scene, "between", 2), /"doc" has been revised/);
  assert.match(stdout, /rework 1\/2 · sent back to doc/);
  assert.match((await scene.exits(0, ["status"])).stdout, /lint .*rework 1\/2/);
  const { step, to, attempt, of } = (await scene.events()).find(({ type }) => type === "rework");
  assert.deepEqual([step, to, attempt, of], ["lint", "doc", 1, 2]);
});

scenario("rework stops at its limit, or after a round that changed nothing, and resume grants more", async (scene) => {
  given(scene, "[ $turn = 4 ] || good", work(documentStep("doc"), { ...lint, run: "grep 'Turn 5' doc.md" }));
  assert.match((await scene.exits(1, ["run", "a goal"])).stdout, /failed at step lint/);
  assert.equal(turns(scene).length, 3);
  await scene.exits(1, ["resume"]);
  assert.equal(turns(scene).length, 4);
  await scene.exits(3, ["resume"]);
});

scenario(
  "a failed check is sent back across a checkpoint, and the step's own findings are its own to repair",
  async (scene) => {
    const test = documentStep("test", { checks: ['grep "Turn 2" doc.md'], on_fail: "doc" });
    given(scene, 'if [ "$step $reason" = "test start" ]; then wrong; else good; fi', {
      phases: [documentStep("doc"), test],
    });
    await scene.exits(3, ["run", "a goal"]);
    await scene.exits(3, ["approve"]);
    assert.deepEqual(turns(scene).slice(1), [
      "test start -",
      "test repair test-1",
      "doc rework doc-1",
      "test rework test-1",
    ]);
    assert.equal((await scene.state()).waiting.checkpoint, 2);
  },
);

scenario(
  "quick builds, has a reviewer send a defect back, and ends High with nothing of the reviewer's",
  async (scene) => {
    givenCalculator(scene, "review-1) finds high; put calc.sh mine ;; review-2) passes ;; build-2) calc right ;;");
    scene.write({ "agent.sh": `${REVIEW}\n${scene.read("agent.sh", scene.dir)}` }, scene.dir);
    await scene.exits(3, ["run", "--quick", "add two numbers"]);
    assert.deepEqual(turns(scene), ["build start -", "review start -", "build rework build-1", "review start -"]);
    assert.match(promptOf(scene, "review", 1), /add two numbers[^]*matters of taste[^]*\+\+\+ b\/calc\.sh/);
    assert.match(promptOf(scene, "build", 2), /calc\.sh:1 \(high\): Signs are dropped\./);
    const { mode, waiting } = await scene.state();
    assert.deepEqual([mode, waiting.delivery, waiting.panel.confidence.level], ["quick", true, "high"]);
    await scene.exits(0, ["approve", "--merge"]);
    assert.equal(scene.read("calc.sh"), scene.read("calc-right", scene.out));
  },
);

scenario(
  "a review is repaired for its form and never for its verdict, which reaches the person as a flag",
  async (scene) => {
    const script = `${REVIEW}\ncase $step-$turn in review-1) finds grave ;; review-*) finds high ;; *) good ;; esac`;
    given(scene, script, {
      ...work(documentStep("doc"), { id: "review", uses: "review", on_fail: "doc" }),
      limits: { rework: 1 },
    });
    await scene.exits(3, ["run", "a goal"]);
    assert.deepEqual(turns(scene).map((turn) => turn.split(" ")[1]), ["start", "start", "repair", "rework", "start"]);
    assert.match(promptOf(scene, "review", 2), /severity/);
    const state = await scene.state();
    assert.deepEqual(state.waiting.panel.flags.map(({ kind, path, line }) => [kind, path, line]), [[
      "unresolved",
      "calc.sh",
      1,
    ]]);
    assert.equal(state.waiting.panel.confidence.level, "low");
    assert.match(panelText(state), /review: 1 finding \(1 high\)/);
  },
);
