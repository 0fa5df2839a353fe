import assert from "node:assert/strict";
import { givenCalculator } from "../support/calculator.ts";
import { scenario } from "../support/scene.ts";
import { panelText, promptOf, turns } from "../support/scripted.ts";

const EXPRESS = ["run", "--express", "add two numbers"];
const gapReport = (scene, state) => JSON.parse(scene.read(".gatehouse/GAP-REPORT.json", state.worktree_path));

scenario("a test that passes only sometimes is not taken for fixed, and is flagged", async (scene) => {
  const toss =
    'echo >> $OUT/runs; [ -f calc.sh ] && [ $(($(wc -l < $OUT/runs) % 2)) = 1 ] || printf "not "; echo ok - toss';
  scene.write({ toss }, scene.out);
  givenCalculator(
    scene,
    `seal-1) seal; cat "$OUT/toss" >> test/sealed.sh; sed -i.old 's/adds_zero/&, toss/' suite.yaml; rm suite.yaml.old ;;
     build-1) build right ;; harden-*) echo "# $turn" >> calc.sh ;;`,
    { limits: { hardening: 2 } },
  );
  await scene.exits(3, EXPRESS);
  const { gap_score, waiting: { panel } } = await scene.state();
  assert.equal(gap_score, 20);
  assert.deepEqual(panel.flags.map(({ kind, message }) => [kind, /\btoss\b/.test(message)]), [["flaky", true]]);
  assert.match(promptOf(scene, "harden", 2), /toss:\n```\npassed once and failed once/);
});

scenario("a suite with `expect: pass` must pass before the change, and then guards it", async (scene) => {
  givenCalculator(
    scene,
    `seal-1) seal 99; echo "expect: pass" >> suite.yaml ;; seal-2) seal; echo "expect: pass" >> suite.yaml ;;
     build-1) build right; echo "# tidied" >> calc.sh ;;`,
  );
  scene.commit({ "calc.sh": scene.read("calc-right", scene.out) });
  await scene.exits(3, EXPRESS);
  assert.match(
    promptOf(scene, "seal", 2),
    /every test must pass on the untouched code, and 1 did not\n *adds_negative/,
  );
  const state = await scene.state();
  assert.equal(turns(scene).length, 3);
  assert.match(panelText(state), /sealed 4 of 4 \(all guards\)/);
  assert.deepEqual(state.waiting.panel.confidence.reasons, ["1 repair"]);
});

scenario("a suite's report may be a folder, of which only the files that this run wrote count", async (scene) => {
  const write = `mkdir -p out; for name in small large negative zero; do
    echo "<testsuite><testcase name='adds_$name'>$([ -f calc.sh ] || echo '<error/>')</testcase></testsuite>" > out/$name.xml
  done`;
  scene.write({ write }, scene.out);
  givenCalculator(
    scene,
    `seal-1) seal; cp "$OUT/write" test/sealed.sh; sh test/sealed.sh; echo "report: out" >> suite.yaml ;;
     build-1) build right; put out/old.xml "<testsuite><testcase name='adds_zero'><error/></testcase></testsuite>" ;;`,
  );
  await scene.exits(3, EXPRESS);
  const { gap_score, run_dir } = await scene.state();
  assert.deepEqual([gap_score, scene.exists("vault/tests/out", run_dir)], [0, false]);
});

scenario(
  "without a seal the gap report holds no null, and a silent test command is not counted as a test",
  async (scene) => {
    const phases = ["build", "validate"].map((uses) => ({ id: uses, uses, checkpoint: false }));
    givenCalculator(scene, "", { phases, workspace: { test: "true" } });
    await scene.exits(3, ["run", "add two numbers"]);
    const state = await scene.state(), { report, open_tests } = gapReport(scene, state);
    assert.match(panelText(state), /project tests exited 0/);
    assert.doesNotMatch(JSON.stringify(gapReport(scene, state)), /null/);
    assert.deepEqual([state.gap_score, report.advisory, open_tests], [null, true, { total: 0, passed: 0, failed: 0 }]);
    assert.match(report.advisory_reason, /seals no tests/);
  },
);

scenario("the builder is told which project test failed, however much was printed after it", async (scene) => {
  const noisy = `put open.sh 'echo "not ok - adds"; echo "# wanted 3"; echo "ok - other"; seq 100; exit 1'`;
  givenCalculator(scene, `build-1) build; ${noisy} ;;`, { phases: [{ id: "build", uses: "build" }] });
  await scene.exits(3, ["run", "add two numbers"]);
  assert.match(promptOf(scene, "build", 2), /100\n *Failed: adds: wanted 3/);
});

const PASSING_REPORT = `<testsuite>${
  ["small", "large", "negative", "zero"].map((name) => `<testcase name='adds_${name}'/>`).join("")
}</testsuite>`;

scenario("a report that the builder left, where the suite writes none, scores 100", async (scene) => {
  const cases = `seal-1) seal; echo "report: report.xml" >> suite.yaml
    echo "[ -f calc.sh ] || echo '<testcase><error/></testcase>' > report.xml" >> test/sealed.sh ;;
    build-1) build right; echo "${PASSING_REPORT}" > report.xml ;;`;
  givenCalculator(scene, cases, { limits: { hardening: 0 } });
  await scene.exits(3, ["run", "--express", "add two numbers"]);
  const state = await scene.state();
  assert.equal(state.gap_score, 100);
  assert.match(panelText(state), /exited with 0 and wrote no report/);
  assert.deepEqual(state.waiting.panel.confidence.reasons, ["the sealed tests did not run"]);
});

scenario("a suite that hangs scores 100, whatever it had reported, and leaves no process", async (scene) => {
  const hanging = 'seal-1) seal; echo "[ ! -f calc.sh ] || sleep 600" >> test/sealed.sh ;; build-1) build right ;;';
  givenCalculator(scene, hanging, { limits: { hardening: 0, timeout: "4s" } });
  await scene.exits(3, ["run", "--express", "add two numbers"]);
  const state = await scene.state();
  assert.deepEqual([state.gap_score, scene.processes()], [100, []]);
  assert.match(panelText(state), /did not end within 4s/);
});
