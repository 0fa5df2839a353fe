import assert from "node:assert/strict";
import { parseJunit, parseTap } from "../../lib/evidence/reports.ts";
import { scoreGap } from "../../lib/steps/seal/gap.ts";
import { scrubber } from "../../lib/steps/seal/scrub.ts";
import { describeSuite, readSuite } from "../../lib/steps/seal/suite.ts";
import { trialProblem } from "../../lib/steps/seal/trial.ts";
import { hashFiles, storeFiles } from "../../lib/steps/seal/vault.ts";
import { disputedSources } from "../../lib/steps/validate/dispute.ts";
import { scenario } from "../support/scene.ts";

const file = (path, text) => ({ path, content: Buffer.from(text), executable: false });
const outcome = (cases) => ({ cases, problem: null, output: "" });
const failures = (entries, cases) =>
  scoreGap(entries, outcome(cases), []).failures.map(({ test_name, message }) => `${test_name}: ${message}`);

Deno.test("the TAP of several scripts in a row is all counted", () => {
  const tap = "TAP version 13\nok 1 - first\n1..1\nTAP version 13\nok 1 - second\n1..1";
  assert.deepEqual(failures(["first", "second"], parseTap(tap)), []);
});

Deno.test("a script's reason for a failure is kept, wherever it prints it", () => {
  const tap = "not ok - first: wanted 1\nnot ok - second\nwanted 2\nnot ok - third\n# wanted 3";
  assert.deepEqual(failures(["first", "second", "third"], parseTap(tap)), [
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
  assert.deepEqual(failures(["TestEmpty", "TestQuotes"], parseJunit(xml)), ["TestQuotes: no quotes"]);
});

Deno.test("a message that the sealer wrote is kept, and the code around it is not", () => {
  const scrub = scrubber(['assert.equal(toCsv([]), "", "toCsv([]) should be empty");']);
  assert.equal(scrub('toCsv([]) should be empty\nassert.equal(toCsv([]), "", …'), "toCsv([]) should be empty");
});

Deno.test("a suite that no build could pass is refused, and one that only lacks the new code is not", () => {
  const files = [file("test_sealed.py", "# empty_input\ndef test_nothing(): pass\ndef test_quotes(): pass")];
  const problem = (tap) => trialProblem(["empty_input", "quotes"], outcome(parseTap(tap)), files);
  assert.match(problem(""), /reported no test/);
  assert.match(problem("ok - an_old_test"), /^2 entries of `tests` in the name of no test/);
  assert.match(problem("not ok - test_nothing\nnot ok - test_quotes"), /^1 entry.*\nempty_input\n[^]*test_nothing/);
  assert.equal(problem("not ok - could not import"), null);
  assert.equal(problem("not ok - test_sealed.py\nnot ok - quotes[1]\nnot ok - quotes[2]"), null);
});

Deno.test("the example that the sealer is shown is a valid suite.yaml", () => {
  const [, example] = /```yaml\n([^]*?)```/.exec(describeSuite());
  assert.equal(readSuite([file("suite.yaml", example)]).tests.length, 2);
});

scenario("a dispute shows the one test that it names, and not its neighbours", (scene) => {
  const adds = 'it("adds", () => {\n  const sum = add(1, 2);\n\n  check(sum);\n});';
  const halves = '@pytest.mark.parametrize("n", [\n    2,\n])\ndef test_halves(n):\n    assert half(n)';
  const files = [
    file("sealed.js", `it("adds_large", () => {\n  add(8, 9);\n});\n${adds}\nit("other", () => {});\n`),
    file("sealed.py", `import pytest\n${halves}\ndef test_other(): pass\n`),
  ];
  storeFiles(scene.out, files);
  const hardening = { dispute: { tests: ["adds", "halves"] } };
  assert.deepEqual(disputedSources({ sealed: { hash: hashFiles(files) }, hardening }, scene.out), [
    { title: "Disputed sealed test: adds (sealed.js:4)", text: adds },
    { title: "Disputed sealed test: halves (sealed.py:5)", text: halves },
  ]);
});
