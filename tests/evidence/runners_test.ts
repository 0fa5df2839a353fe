import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { describeTests } from "../../lib/evidence/evidence.ts";
import { NO_TESTS } from "../../lib/evidence/report.ts";
import {
  askingForNames,
  readResults,
  reportFiles,
  runnersOf,
  watchReports,
  withoutCache,
  withoutPasses,
} from "../../lib/evidence/runners/results.ts";
import { testRunOf } from "../../lib/verify/run_tests.ts";
import { scenario } from "../support/scene.ts";
import { readRecording, recordings } from "./support/recordings.ts";

/** The ways of running that name only failures. */
const TERSE = [
  "bun dots",
  "cargo quiet",
  "go plain",
  "jest plain",
  "mocha dot",
  "phpunit plain",
  "pytest plain",
  "pytest quiet",
  "rspec plain",
  "unittest plain",
  "vitest plain",
];
const COMPILED = /^(go|cargo|nextest|ctest|maven|gradle) /;

const shown = (output) =>
  describeTests(testRunOf({ ...output, results: readRecording(output), problem: output.code ? "failed" : null }, "/"));
const named = ({ cases }, wanted) =>
  cases.filter(({ status }) => status === wanted).map(({ name }) => /adds\w*/.exec(name)[0]).sort();
const read = (stdout) => readResults({ stdout, stderr: "" });
const outputOf = (name, situation) => recordings().find((each) => each.name === name).output(situation);

for (const { title, name, output } of recordings()) {
  Deno.test(`${title}: tests are counted and named, and a run in which none passed is no pass`, () => {
    const flawed = readRecording(output("flawed"));
    assert.deepEqual(named(flawed, "failed"), ["adds_negative"]);
    assert.deepEqual(named(flawed, "passed"), TERSE.includes(name) ? [] : ["adds", "adds_large"]);
    assert.equal(flawed.namesPasses, !TERSE.includes(name));
    const { name: line, message } = flawed.cases.find(({ status }) => status === "failed");
    assert.match(line + message, /-3/);
    assert.equal(readRecording(output("missing")).compileErrors.length, COMPILED.test(name) ? 1 : 0);

    const situations = ["right", "flawed", "skipped", "all skipped"];
    assert.deepEqual(
      situations.map((situation) => shown(output(situation))),
      name === "go plain"
        ? ["exited 0", "failed", "exited 0", "exited 0"]
        : ["3 of 3", "2 of 3", "2 of 2", "ran no test"],
    );
    // Node's JUnit reporter lists an empty group as a test. Gradle 4 and a quiet Maven say nothing of an empty class.
    if (name === "node junit") return;
    const isSilent = ["gradle (plain)", "maven (plain)"].includes(title);
    assert.match(shown(output("no tests")), isSilent ? /^exited 0$/ : /^(ran no test|failed|0 of \d)$/);
  });
}

const ending = (text, code) =>
  testRunOf({ results: read(text), code, problem: code ? `exited with ${code}` : null }, "/");

Deno.test("output that no runner printed is not a test, whatever it says", () => {
  for (const text of ["", "ok", "ok all done", "all good: 12 checks passed"]) {
    assert.equal(describeTests(ending(text, 0)), "exited 0");
    assert.deepEqual(ending(text, 1), { ...NO_TESTS, outcome: "failed", exit_code: 1 });
  }
});

Deno.test("a script's own summary is counted, and one without a pass is no pass", () => {
  const texts = [
    "Result: 12 passed, 1 failed",
    "0 passed",
    "# pass 0",
    "3 skipped, 0 passed",
    "warning: no tests to run",
  ];
  assert.deepEqual(texts.map((text) => describeTests(ending(text, 0))), [
    "12 of 13",
    ...Array(4).fill("ran no test"),
  ]);
});

Deno.test("Maven and Gradle write no report when there is no test, and that is no pass", () => {
  const tally = (text) => describeTests(ending(text, 0));
  assert.equal(tally("[INFO] No tests to run.\n[INFO] BUILD SUCCESS\n"), "ran no test");
  assert.equal(tally("> Task :test NO-SOURCE\n"), "ran no test");
  assert.equal(tally("> Task :api:test NO-SOURCE\n> Task :app:test UP-TO-DATE\n"), "exited 0");
});

Deno.test("a command that runs several runners is counted as their sum", () => {
  const parts = ["go verbose", "pytest quiet", "node tap", "cargo plain", "deno plain"].map((n) =>
    outputOf(n, "flawed")
  );
  const [stdout, stderr] = ["stdout", "stderr"].map((stream) => parts.map((part) => part[stream]).join(""));
  assert.deepEqual(readResults({ stdout, stderr }).counts, { passed: 10, failed: 5, skipped: 0 });
  assert.equal(read(outputOf("go plain", "right").stdout + parts[1].stdout).counts, null);
});

Deno.test("a failure that the exit code hides, or that only the exit code shows, is still a failure", () => {
  assert.equal(ending("2 passed, 1 failed", 0).outcome, "failed");
  assert.equal(describeTests(ending("2 passed", 1)), "2 of 2, but the command failed");
});

Deno.test("Go's subtests count in place of their parent, unless the parent alone failed", () => {
  const { cases } = read(
    "=== RUN   TestA\n=== RUN   TestA/x\n=== RUN   TestA/y\n    a_test.go:3: wrong y\n--- FAIL: TestA (0.00s)\n" +
      "    --- PASS: TestA/x (0.00s)\n    --- FAIL: TestA/y (0.00s)\n=== RUN   TestB\n=== RUN   TestB/x\n" +
      "=== CONT  TestB\n    a_test.go:9: leak\n--- FAIL: TestB (0.00s)\n    --- PASS: TestB/x (0.00s)\nFAIL\nFAIL\tm\t0.1s\n",
  );
  assert.deepEqual(cases.map(({ name, status, message }) => `${name} ${status} ${message}`.trim()), [
    "TestA/x passed",
    "TestA/y failed wrong y",
    "TestB failed leak",
    "TestB/x passed",
  ]);
});

Deno.test("a Python test fails if a subtest does, and passes whatever it logs", () => {
  const statuses = (text) => read(text).cases.map(({ name, status }) => `${name} ${status}`);
  assert.deepEqual(
    statuses(
      "PASSED t.py::test_p[c::d]\nPASSED t.py::U::test_sub\nSUBFAILED(i=1) t.py::U::test_sub - AssertionError: 1 != 0\n" +
        "FAILED t.py::test_p[a - b] - assert False\n2 failed, 2 passed in 0.03s\n",
    ),
    ["test_p[c::d] passed", "test_sub failed", "test_p[a - b] failed"],
  );
  const failure = (at) => `${"=".repeat(70)}\nFAIL: test_sub (t.U.test_sub) (i=${at})\nAssertionError\n`;
  const unittest = "test_log (t.U.test_log) ... WARNING:root:hello\nno newlineok\ntest_sub (t.U.test_sub) ... \n" +
    `${failure(1)}${failure(2)}Ran 2 tests in 0.1s\n\nFAILED (failures=2)\n`;
  assert.deepEqual(statuses(unittest), ["test_log passed", "test_sub failed"]);
  assert.deepEqual(read(unittest).counts, { passed: 1, failed: 1, skipped: 0 });
});

Deno.test("a runner is asked to name its tests only where the command does not already say how to report", () => {
  const asked = (command) => askingForNames(command, {}).command;
  assert.equal(asked("go vet ./... && go test ./... | tee -v"), "go vet ./... && go test -v ./... | tee -v");
  assert.equal(asked("python3 -m unittest discover -s tests"), "python3 -m unittest discover -v -s tests");
  assert.equal(asked("cargo test -q --test sealed"), "cargo test --test sealed");
  assert.equal(asked("go test -C api ./..."), "go test -C api -v ./...");
  assert.equal(asked("npx jest sealed"), "npx jest --verbose sealed");
  for (const command of ["go test -json ./...", "make test", "npm i jest", "vitest run --reporter=junit"]) {
    assert.equal(asked(command), command);
  }
  assert.equal(withoutCache("go test ./a; go test -count=3 ./b"), "go test -count=1 ./a; go test -count=3 ./b");
  assert.deepEqual(askingForNames("make test", { PYTEST_ADDOPTS: "-x" }).env, { PYTEST_ADDOPTS: "-x -rpfE" });
  assert.equal(
    withoutPasses(outputOf("go json", "flawed").stdout).split("\n")[0].trim(),
    "sealed_test.go:16: want -3, got 3",
  );
});

Deno.test("very long lines and floods of blank ones do not hide the results", () => {
  const markers = ["pytest named", "unittest verbose", "jest verbose", "mocha spec", "vitest verbose", "deno plain"]
    .concat("node spec", "cargo plain", "ctest plain").map((name) => outputOf(name, "right"))
    .map(({ stdout, stderr }) => stdout + stderr).join("");
  const noise = [" ", "_", "a:", "1 a, ", ". ", "a => ", "a::b[", "▶ "].map((part) => part.repeat(200_000)).join("\n");
  assert.equal(read(noise + "\n".repeat(50_000) + markers).counts.passed, 27);
});

scenario("a report may be a file, a folder or a glob, and counts only if this run wrote it", (scene) => {
  const report = (name) => `<testsuite><testcase name="${name}"/></testsuite>`;
  scene.write({ "pom.xml": "<project/>", "a/target/surefire-reports/TEST-Old.xml": report("old") });
  spawnSync("touch", ["-d", "2020-01-01", "a/target/surefire-reports/TEST-Old.xml"], { cwd: scene.repo });
  const watchers = [undefined, ".", "a/target/", "*/target/*/TEST-*.xml", "a/target/surefire-reports/TEST-New.xml"]
    .map((place) => watchReports(scene.repo, "make test", place));
  scene.write({ "a/target/surefire-reports/TEST-New.xml": report("new") });
  for (const written of watchers) assert.deepEqual(written(), [report("new")]);
  assert.deepEqual(reportFiles(scene.repo, "nowhere"), []);
});

scenario("a project's runners are those that its test command names, or else those that its files suggest", (scene) => {
  scene.write({ "go.mod": "module m\n", "package.json": '{"devDependencies": {"mocha": "10"}}' });
  const names = (command) => runnersOf(scene.repo, command).map(({ name }) => name);
  assert.deepEqual([names("make test"), names("go test ./...")], [["go test", "mocha"], ["go test"]]);
});

Deno.test("behind pnpm or turbo each package is read apart, and one that cannot be read leaves no count", () => {
  const mixed = "packages/a test:  Test Files  1 passed (1)\npackages/b test: Test Suites: 1 passed, 1 total\n" +
    "packages/a test:       Tests  3 passed (3)\npackages/b test: Tests:       3 passed, 3 total\n";
  assert.equal(read(mixed).counts.passed, 6);
  assert.equal(read(mixed + "packages/c test$ ./check\npackages/c test: all is well\n").counts, null);
  assert.equal(read(mixed + "c:build: cache miss, executing 1f\nc:build: done\n").counts.passed, 6);
  assert.equal(read(mixed.replace(/^packages\/(.) test:/gm, "[$1]")).counts.passed, 6, "files are not tests");
});

Deno.test("pytest with no summary is counted by its marks, unless they stop short", () => {
  assert.deepEqual(read("..s.  [ 66%]\nFx  [100%]\n").counts, { passed: 3, failed: 1, skipped: 2 });
  assert.equal(read("....  [ 66%]\n").counts, null);
});

Deno.test("what an RSpec example prints is not taken for an example", () => {
  const { stdout } = outputOf("rspec documentation", "right");
  const { cases, counts, namesPasses } = read(stdout.replace("  adds\n", "  adds\n  debugging\n"));
  assert.deepEqual([cases, counts.passed, namesPasses], [[], 3, false]);
  assert.equal(askingForNames("bundle exec rspec spec", {}).command, "bundle exec rspec --format documentation spec");
  assert.equal(askingForNames("gem install rspec", {}).command, "gem install rspec");
});
