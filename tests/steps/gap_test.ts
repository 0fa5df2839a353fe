import assert from "node:assert/strict";
import { gapScore } from "../../lib/evidence/report.ts";
import { readResults } from "../../lib/evidence/runners/results.ts";
import { RUNNERS } from "../../lib/evidence/runners/table.ts";
import { gapLevel } from "../../lib/steps/gap_report.ts";
import { describeSuite } from "../../lib/steps/seal.ts";
import { trialProblem } from "../../lib/steps/seal_trial.ts";
import { scrubber } from "../../lib/verify/scrub.ts";
import { scoreSuite, suiteFault } from "../../lib/verify/sealed.ts";
import { readSuite } from "../../lib/verify/suite.ts";
import { readRecording, recordings } from "../evidence/support/recordings.ts";
import { ENTRIES, sourceIn } from "../evidence/support/suites.ts";
import { SECRET } from "../support/calculator.ts";

const file = (path, text) => ({ path, content: Buffer.from(text), executable: false });
const outcome = (results, output = "") => ({
  ...results,
  problem: results.cases.length > 0 ? null : "it named no test",
  output,
});
const printed = (stdout, reports = []) => outcome(readResults({ stdout, stderr: "", reports }));
const failures = (entries, ran) =>
  scoreSuite({}, entries, ran, []).failures.map(({ name, message }) => `${name}: ${message}`);

for (const { title, name, suite, output } of recordings()) {
  const inSituation = (situation) => {
    const recorded = output(situation);
    return [outcome(readRecording(recorded), recorded.stdout + recorded.stderr), [
      file(suite.file, sourceIn(suite, situation)),
    ]];
  };
  const gapIn = (situation) => {
    const gap = scoreSuite({}, ENTRIES, ...inSituation(situation));
    assert.ok(!JSON.stringify(gap).includes(SECRET), JSON.stringify(gap));
    return { ...gap, gap_score: gapScore(gap), failed: gap.failures.map(({ name }) => name) };
  };

  if (!inSituation("flawed")[0].namesPasses) {
    Deno.test(`${title}: a suite whose passes have no names is the sealer's to fix`, () => {
      assert.match(trialProblem({ tests: ENTRIES }, ...inSituation("flawed")), /does not name the tests that pass/);
    });
    continue;
  }
  Deno.test(`${title}: only tests that were seen to pass lower the gap, and no message holds their source`, () => {
    assert.equal(gapIn("right").gap_score, 0);
    assert.deepEqual([gapIn("flawed").gap_score, gapIn("flawed").failed], [33.3, ["adds_negative"]]);
    assert.match(gapIn("flawed").failures[0].message, /-3/);
    assert.ok(gapIn("early exit").failed.includes("adds_large"));
    assert.deepEqual(gapIn("skipped").failed, ["adds_large"]);
    for (const situation of ["missing", "all skipped", "no tests"]) assert.equal(gapIn(situation).gap_score, 100);
    // Node's JUnit reporter says no more than "test failed".
    if (name !== "node junit") assert.match(gapIn("missing").failures[0].message, /add/i);
  });

  if (inSituation("missing")[0].compileErrors.length === 0) continue;
  Deno.test(`${title}: a missing function is accepted as failing, and is the builder's fault if it was promised`, () => {
    assert.equal(trialProblem({ tests: ENTRIES }, ...inSituation("missing")), null);
    assert.match(trialProblem({ tests: ["subtracts"] }, ...inSituation("missing")), /in the name of no test/);
    assert.equal(suiteFault({ tests: ENTRIES, interface: "add(a, b), Add(a, b)" }, ...inSituation("missing")), null);
    assert.match(
      suiteFault({ tests: ENTRIES, interface: "sum(a, b) can add" }, ...inSituation("missing")),
      /do not compile/,
    );
  });
}

Deno.test("a syntax error is told from an error that the missing code explains", () => {
  const messages = {
    "expected operand, found '}'": true,
    "syntax error: unexpected }, expecting expression": true,
    "expected expression, found `;`": true,
    "this file contains an unclosed delimiter": true,
    "';' expected": true,
    "expected ‘;’ before ‘}’ token": true,
    "expected function, found module `calc::sub`": false,
    "too many arguments in call to Sub": false,
    "package m/nope is not in GOROOT": false,
  };
  for (const [message, verdict] of Object.entries(messages)) {
    const ran = { ...printed(""), compileErrors: [{ file: "t", message }] };
    assert.equal(/syntax error\n/.test(trialProblem({ tests: [] }, ran, []) ?? ""), verdict, message);
  }
  const ran = printed("./sealed_test.go:3:32: expected operand, found '}'\nFAIL\tm [setup failed]\n");
  assert.match(trialProblem({ tests: ["a"] }, ran, []), /syntax error\nsealed_test\.go:3: expected operand/);
});

Deno.test("gap levels change at 0, 15, 30 and 50", () => {
  const levels = ["perfect", "minor", "minor", "moderate", "moderate", "significant", "significant", "critical"];
  assert.deepEqual([0, 0.1, 15, 15.1, 30, 30.1, 50, 50.1].map(gapLevel), levels);
});

Deno.test("the TAP of several scripts in a row is all counted, with or without numbers and dashes", () => {
  const tap = "TAP version 13\nok 1 - first\n1..1\nTAP version 13\nok 1 - second\n1..1";
  assert.deepEqual(failures(["first", "second"], printed(tap)), []);
  assert.deepEqual(failures(["first", "second"], printed("ok first\nok second")), []);
});

Deno.test("a script's reason for a failure is kept, wherever it prints it", () => {
  const tap = "not ok - first: wanted 1\nnot ok - second\nwanted 2\nnot ok - third\n# wanted 3";
  assert.deepEqual(failures(["first", "second", "third"], printed(tap)), [
    "first: wanted 1",
    "second: wanted 2",
    "third: wanted 3",
  ]);
});

Deno.test("an entry may name a class of tests, which passes when they all do", () => {
  const xml = `<testsuite name="pytest">
    <testcase classname="tests.test_sealed.TestEmpty" name="test_a"/>
    <testcase classname="tests.test_sealed.TestQuotes" name="test_a"/>
    <testcase classname="tests.test_sealed.TestQuotes" name="test_b"><failure message="no quotes"/></testcase>
  </testsuite>`;
  assert.deepEqual(failures(["TestEmpty", "TestQuotes"], printed("", [xml])), ["TestQuotes: no quotes"]);
});

Deno.test("a message that the sealer wrote is kept, and the code around it is not", () => {
  const scrub = scrubber([
    'assert.equal(toCsv([]), "", "toCsv([]) should be empty");',
    "assert!(to_csv(&[]).is_empty());",
  ]);
  assert.equal(scrub('toCsv([]) should be empty\nassert.equal(toCsv([]), "", …'), "toCsv([]) should be empty");
  assert.equal(scrub("assertion failed: to_csv(&[]).is_empty()"), "assertion failed");
});

Deno.test("a suite that no build could pass is refused, and one that only lacks the new code is not", () => {
  const files = [file("test_sealed.py", "# empty_input\ndef test_nothing(): pass\ndef test_quotes(): pass")];
  const problem = (tap) => trialProblem({ tests: ["empty_input", "quotes"] }, printed(tap), files);
  assert.match(problem(""), /named no test/);
  assert.match(problem("ok - an_old_test"), /^2 entries of `tests` in the name of no test/);
  assert.match(problem("not ok - test_nothing\nnot ok - test_quotes"), /^1 entry.*\nempty_input\n[^]*test_nothing/);
  assert.equal(problem("not ok - could not import"), null);
  assert.equal(problem("not ok - test_sealed.py\nnot ok - quotes[1]\nnot ok - quotes[2]"), null);
});

Deno.test("every example that the sealer is shown is a valid suite.yaml, for the runner that it claims", () => {
  for (const runners of [[], ...RUNNERS.map((runner) => [runner])]) {
    const [, example] = /```yaml\n([^]*?)```/.exec(describeSuite(runners, undefined));
    const { tests, command } = readSuite([file("suite.yaml", example)]);
    assert.deepEqual([tests.length, RUNNERS.filter((runner) => runner.command.test(command))], [2, runners]);
  }
});
