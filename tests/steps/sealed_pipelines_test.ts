import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { calculatorScript, givenCalculator, SECRET } from "../support/calculator.ts";
import { scenario } from "../support/scene.ts";
import { agent, panelText, promptOf, turns } from "../support/scripted.ts";

const GOAL = "add two numbers";
const gapReport = (scene, state) => JSON.parse(scene.read(".gatehouse/GAP-REPORT.json", state.worktree_path));

scenario(
  "Full stops at exactly five checkpoints, each with its own figures, and keeps the seal shut",
  async (scene) => {
    givenCalculator(scene);
    const panels = [], shown = [];
    for (let args = ["run", GOAL];; args = ["approve", "--merge"]) {
      const { code, output } = await scene.start(args).done;
      shown.push(output);
      if (code === 0) break;
      assert.equal(code, 3, output);
      const state = await scene.state();
      panels.push(`${state.waiting.checkpoint} ${state.current_phase} ${panelText(state)}`);
      assert.deepEqual(scene.filesHolding(SECRET).filter((path) => !path.startsWith(`${state.run_dir}/vault/`)), []);
    }
    assert.equal(panels.length, 5);
    assert.match(panels[0], /^1 prd .*1 user story, 1 acceptance criterion, 1 open question/);
    assert.match(panels[1], /^2 design .*4 sealed tests \(4 failing now\) · 1 component$/);
    assert.match(
      panels[2],
      /^3 build .*\+2 -0 in 2 files · project tests 1 of 1.*\nTest command: sh open\.sh/,
    );
    assert.match(panels[3], /^4 validate .*gap score 25% \(moderate\)/);
    assert.match(panels[4], /^5 delivery [^]*gap 25% before, 0% after 1 cycle[^]*6 turns/);
    assert.equal(scene.git("show", "--name-only", "--format=", "main"), "calc.sh\nopen.sh");

    assert.doesNotMatch(promptOf(scene, "seal", 1), /architecture-only/);
    assert.match(promptOf(scene, "build", 1), /architecture-only[^]*sh calc\.sh A B/);
    assert.match(promptOf(scene, "harden", 1), /adds_negative[^]*wanted -3, found 3/);
    assert.deepEqual(turns(scene).slice(-2), ["harden harden build-1", "seal recheck seal-1"]);
    const objects = scene.git("cat-file", "--batch-all-objects", "--batch");
    const logs = (await scene.exits(0, ["logs"])).stdout;
    const told = [promptOf(scene, "build", 1), promptOf(scene, "harden", 1)];
    for (const text of [objects, logs, ...told, ...shown]) assert.ok(!text.includes(SECRET));
    assert.ok(scene.read("vault/tests/test/sealed.sh", (await scene.state()).run_dir).includes(SECRET));
  },
);

scenario("Skip remaining at checkpoint 1 runs through to Delivery, and stops there", async (scene) => {
  givenCalculator(scene);
  await scene.exits(3, ["run", GOAL]);
  await scene.exits(3, ["skip"]);
  const { waiting, gap_score } = await scene.state();
  assert.deepEqual([waiting.checkpoint, waiting.delivery, gap_score], [5, true, 0]);
  assert.ok(!scene.exists("calc.sh"));
});

scenario("Express hardens, stops once, and reports in the Shadow Score shape", async (scene) => {
  const family = (name) => ({ ...agent(scene, calculatorScript(), name), family: name });
  givenCalculator(scene, "", { agents: { sealer: family("mistral"), builder: family("qwen") } });
  await scene.exits(3, ["run", "--express", GOAL]);
  const state = await scene.state();
  assert.deepEqual([state.mode, state.waiting.checkpoint, state.waiting.delivery], ["express", 1, true]);
  const [sealed_hash] = /sha256:\w+/.exec((await scene.exits(0, ["logs"])).stdout);
  assert.deepEqual(gapReport(scene, state), {
    shadow_score_spec_version: "2.0.0",
    report: { shadow_score: 0, level: "perfect", sealed_hash, independence: "strong" },
    sealed_tests: { total: 4, passed: 4, failed: 0 },
    before_change: { failed: 4, guards: 0 },
    open_tests: { total: 1, passed: 1, failed: 0 },
    failures: [],
    hardening: { cycles_completed: 1, initial_shadow_score: 25, final_shadow_score: 0 },
  });
  await scene.exits(0, ["approve", "--merge"]);
});

scenario("the seal runs beside the architecture, unless limits.parallel is 1", async (scene) => {
  const meet = (own, other) =>
    `${own}-1) touch "$OUT/${own}"; until [ -f "$OUT/${other}" ]; do sleep 0.02; done; ${own} ;;`;
  givenCalculator(scene, meet("arch", "seal") + meet("seal", "arch"), { limits: { timeout: "30s", retries: 0 } });
  await scene.exits(3, ["run", GOAL]);
  await scene.exits(3, ["approve"]);

  givenCalculator(scene, "", { limits: { parallel: 1 } });
  await scene.exits(0, ["rewind", "--to", "design"]);
  await scene.exits(3, ["resume"]);
  const steps = (await scene.events()).filter(({ type }) => type === "step").slice(-4);
  assert.deepEqual(steps.map(({ step, status }) => `${step} ${status}`), [
    "arch running",
    "arch done",
    "seal running",
    "seal done",
  ]);
});

scenario(
  "a cycle that makes things worse is called out and undone, and the best commit is delivered",
  async (scene) => {
    givenCalculator(scene, "harden-1) calc worse ;; harden-*) calc broken ;;", {
      limits: { hardening: 2, repairs: 1 },
    });
    await scene.exits(3, ["run", "--express", GOAL]);
    const state = await scene.state();
    assert.match(
      panelText(state),
      /still fail: adds_negative[^]*cycle 1: .*75%.*undone[^]*cycle 2: .*project tests.*undone/,
    );
    assert.match(promptOf(scene, "harden", 2), /Already tried[^]*Tried adds_negative.*undone/);
    const { report, failures } = gapReport(scene, state);
    assert.deepEqual([report.shadow_score, report.independence, report.advisory], [25, "weak", true]);
    assert.deepEqual(failures, [{ test_name: "adds_negative", message: "wanted -3, found 3" }]);
    assert.equal(state.waiting.panel.confidence.level, "low");
    await scene.exits(0, ["approve", "--merge"]);
    assert.equal(scene.read("calc.sh"), scene.read("calc-flawed", scene.out));
  },
);

scenario("a wrong sealed test is disputed and resealed, without spoiling a correct build", async (scene) => {
  givenCalculator(
    scene,
    `seal-1) seal 99 ;; seal-2) test -f test/sealed.sh && seal ;; build-1) build right ;;
     harden-1) echo "# trying to please" >> calc.sh ;;
     harden-2) put .gatehouse/DISPUTE.md "adds_negative contradicts arithmetic." ;;`,
  );
  const { stdout } = await scene.exits(3, ["run", "--express", GOAL]);
  assert.match(stdout, /Disputed sealed test: adds_negative.*\n.*adds_negative -1 -2 99\n/);
  assert.doesNotMatch(stdout, /adds_large 20/);
  const disputed = await scene.state();
  assert.match(panelText(disputed), /disputes adds_negative: "adds_negative contradicts arithmetic\."/);
  assert.ok(!JSON.stringify([disputed, await scene.events()]).includes(SECRET));

  await scene.exits(3, ["modify", "--step", "seal", "-1 + -2 is -3"]);
  const state = await scene.state();
  assert.deepEqual(turns(scene).slice(4), ["seal modify seal-1"]);
  assert.deepEqual([state.gap_score, state.waiting.panel.confidence.level], [0, "high"]);
  const hashOf = ({ details }) => /sha256:\w{64}/.exec(JSON.stringify(details))[0];
  assert.notEqual(hashOf(state), hashOf(disputed));
  await scene.exits(0, ["approve", "--merge"]);
  assert.equal(scene.read("calc.sh"), scene.read("calc-right", scene.out));
});

scenario("a changed vault stops the run", async (scene) => {
  givenCalculator(scene);
  await scene.exits(3, ["run", GOAL]);
  await scene.exits(3, ["approve"]);
  appendFileSync(join((await scene.state()).run_dir, "vault/tests/test/sealed.sh"), "exit 0\n");
  assert.match((await scene.exits(1, ["approve"])).stdout, /sealed tests in the vault.*have changed/);
  await scene.exits(1, ["resume"]);
  assert.ok(!turns(scene).some((turn) => turn.startsWith("build")));
});

scenario("a suite that passes on the untouched code gets one repair, then Low confidence", async (scene) => {
  givenCalculator(scene, "seal-*) seal; calc right ;;");
  await scene.exits(3, ["run", GOAL]);
  assert.match((await scene.exits(3, ["approve"])).stdout, /🔴 Low \(the sealed tests pass on the untouched code/);
  assert.deepEqual(turns(scene).filter((turn) => turn.startsWith("seal")), ["seal start -", "seal repair seal-1"]);
});

scenario("a suite that does not run is repaired with its output, which stays out of the journal", async (scene) => {
  givenCalculator(scene, `seal-1) seal; put test/sealed.sh "echo ${SECRET} >&2; exit 9" ;;`);
  await scene.exits(3, ["run", "--express", GOAL]);
  assert.match(promptOf(scene, "seal", 2), new RegExp(`exited with 9 and named no test[^]*${SECRET}`));
  assert.ok(!JSON.stringify(await scene.events()).includes(SECRET));
});

scenario("a build must change the source and pass its tests, whose command is then frozen (slow)", async (scene) => {
  givenCalculator(
    scene,
    "build-1) report true ;; build-2) build broken ;; build-4) calc broken; report true ;; build-5) calc right ;;",
  );
  await scene.exits(3, ["run", "--express", GOAL]);
  assert.match(promptOf(scene, "build", 2), /no file outside \.gatehouse\/ has changed/);
  assert.match(promptOf(scene, "build", 3), /`sh open\.sh` exited with 1/);
  await scene.exits(3, ["modify", "tidy up"]);
  assert.match(promptOf(scene, "build", 5), /`sh open\.sh` exited with 1/);
});

scenario("a workspace.test that already fails stops the run before any turn", async (scene) => {
  givenCalculator(scene, "", { workspace: { test: "echo 2 failed; false" } });
  assert.match((await scene.exits(1, ["run", GOAL])).stdout, /workspace\.test already fails[^]*2 failed/);
  assert.deepEqual(turns(scene), []);
});

scenario("source that the person edits, or a moved branch brings, is measured again (slow)", async (scene) => {
  givenCalculator(scene, "", { limits: { hardening: 0 } });
  await scene.exits(3, ["run", "--express", GOAL]);
  const { worktree_path, gap_score } = await scene.state();
  assert.equal(gap_score, 25);
  scene.write({ "calc.sh": "[ -f off ] || echo $(($1 + $2))\n" }, worktree_path);
  await scene.exits(3, ["approve", "--merge"]);
  assert.equal((await scene.state()).gap_score, 0);
  scene.commit({ off: "" });
  assert.match((await scene.exits(3, ["approve", "--merge"])).stdout, /gap score 100%[^]*project tests fail/);
});

scenario("without the sandbox, panels say that the seal is not enforced", async (scene) => {
  givenCalculator(scene, "", { workspace: { sandbox: "off" } });
  await scene.exits(3, ["run", "--express", GOAL]);
  assert.match(panelText(await scene.state()), /The seal is not enforced/);
});

scenario("a revised PRD reaches the sealer, and code that was changed before the build is shown", async (scene) => {
  givenCalculator(scene, "prd-1) prd; calc right ;; prd-2) revised_prd ;;");
  await scene.exits(3, ["run", GOAL]);
  assert.match(panelText(await scene.state()), /Source: \+1 -0 in 1 file, before the build/);
  await scene.exits(3, ["approve"]);
  await scene.exits(3, ["modify", "--step", "prd", "say more"]);
  assert.match(promptOf(scene, "seal", 2), /say more[^]*- revised/);
  assert.doesNotMatch(promptOf(scene, "seal", 2), /architecture-only/);
});

scenario(
  "the builder's code is measured, and not the sealer's stub of it; the sealer's tests are run",
  async (scene) => {
    givenCalculator(
      scene,
      `seal-1) seal; calc broken ;; build-1) build; put test/sealed.sh 'echo "ok - adds_negative"' ;;`,
      {
        limits: { hardening: 0 },
      },
    );
    await scene.exits(3, ["run", "--express", GOAL]);
    assert.deepEqual(gapReport(scene, await scene.state()).failures.map(({ test_name }) => test_name), [
      "adds_negative",
    ]);
  },
);

scenario("a build that breaks workspace.setup is repaired, and its builder is told why", async (scene) => {
  givenCalculator(scene, "build-1) build right; touch unlocked ;; build-2) rm unlocked ;;", {
    workspace: { setup: "! ls unlocked" },
  });
  await scene.exits(3, ["run", "--express", GOAL]);
  assert.match(promptOf(scene, "build", 2), /workspace\.setup.*exited with 1\.\s+unlocked/);
  assert.equal((await scene.state()).gap_score, 0);
});

scenario("independence is weak once a fallback of the sealer's family has hardened the code", async (scene) => {
  const member = (name, family, cases) => ({ ...agent(scene, calculatorScript(cases), name), family });
  const builder = { ...member("builder", "qwen", "harden-*) finish rate-limit ;;"), fallback: "sealer" };
  givenCalculator(scene, "", { agents: { sealer: member("sealer", "mistral"), builder } });
  await scene.exits(3, ["run", "--express", GOAL]);
  const { report } = gapReport(scene, await scene.state());
  assert.deepEqual([report.shadow_score, report.independence], [0, "weak"]);
});
