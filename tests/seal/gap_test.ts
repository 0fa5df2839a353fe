import assert from "node:assert/strict";
import { gapLevel } from "../../lib/steps/seal/gap.ts";
import { givenCalculator } from "../support/calculator.ts";
import { scenario } from "../support/scene.ts";
import { panelText } from "../support/scripted.ts";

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
