import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { countTests, parseJunit, parseTap } from "../../lib/evidence/reports.ts";
import { gapLevel, scoreGap } from "../../lib/seal/gap.ts";
import { givenCalculator, SECRET } from "../support/calculator.ts";
import { ROOT, scenario } from "../support/scene.ts";
import { panelText } from "../support/scripted.ts";
import { ENTRIES, RUNNERS, runSuite, sourceIn } from "./runners.ts";

function outputOf(name, situation) {
  if (!RUNNERS[name].version) return runSuite(RUNNERS[name], situation);
  return JSON.parse(readFileSync(join(ROOT, `fixtures/reports/${name}.json`), "utf8"))[situation];
}

function gapOf(name, situation) {
  const runner = RUNNERS[name];
  const { stdout, stderr, report } = outputOf(name, situation);
  const cases = runner.command.includes("report.xml") ? parseJunit(report ?? "") ?? [] : parseTap(stdout);
  const outcome = { cases, problem: cases.length > 0 ? null : "no report", output: stdout + stderr };
  const files = [{ path: runner.file, content: Buffer.from(sourceIn(runner, situation)), executable: false }];
  const gap = scoreGap(ENTRIES, outcome, files);
  assert.ok(!JSON.stringify(gap).includes(SECRET), JSON.stringify(gap));
  return { score: gap.gap_score, failed: gap.failures.map(({ test_name }) => test_name), failures: gap.failures };
}

for (const name of Object.keys(RUNNERS)) {
  Deno.test(`${name}: passing tests score 0, and a failure is named without its source`, () => {
    assert.equal(gapOf(name, "right").score, 0);
    const { score, failed } = gapOf(name, "flawed");
    assert.deepEqual([score, failed], [33.3, ["adds_negative"]]);
  });

  Deno.test(`${name}: an import error, an early exit and a skipped test never score 0`, () => {
    assert.equal(gapOf(name, "import error").score, 100);
    assert.ok(gapOf(name, "early exit").failed.includes("adds_large"));
    assert.deepEqual(gapOf(name, "skipped").failed, ["adds_large"]);
  });

  // Node's JUnit reporter says no more than "test failed".
  if (name === "node-junit") continue;
  Deno.test(`${name}: the builder is told what could not be imported`, () => {
    assert.match(gapOf(name, "import error").failures[0].message, /nowhere/);
  });
}

Deno.test("open tests are counted from their runners' summaries", () => {
  for (const name of ["pytest", "node-tap", "deno", "shell"]) {
    assert.deepEqual(countTests(outputOf(name, "flawed").stdout.replace(/\p{Cc}\[[\d;]*m/gu, ""), false), {
      total: 3,
      passed: 2,
      failed: 1,
    });
  }
  assert.deepEqual(countTests("nothing to count", true), { total: 1, passed: 1, failed: 0 });
});

Deno.test("gap levels change at 0, 15, 30 and 50", () => {
  const levels = ["perfect", "minor", "minor", "moderate", "moderate", "significant", "significant", "critical"];
  assert.deepEqual([0, 0.1, 15, 15.1, 30, 30.1, 50, 50.1].map(gapLevel), levels);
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
