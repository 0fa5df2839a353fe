import assert from "node:assert/strict";
import { firstMarker, resolutionProblem } from "../../lib/evidence/flags/conflicts.ts";
import { combined, condensed, gapScore, regressions } from "../../lib/evidence/report.ts";
import { describeRegression, reportEvidence } from "../../lib/panel/evidence.ts";
import { namesIn } from "../../lib/system/files.ts";
import { SetupFailure } from "../../lib/verify/check.ts";
import { scans } from "../../lib/verify/scans.ts";
import { forgetFailures, verify } from "../../lib/verify/verify.ts";
import { scenario } from "../support/scene.ts";
import { changeIn, OWNER, script, TESTS, workspaceIn } from "./support.ts";

const command = (text) => ({ is: "command", id: text, owner: OWNER, command: text, label: text });
const sealed = (body, tests) => ({
  is: "sealed",
  id: "sealed",
  owner: OWNER,
  suite: { hash: body },
  files: () =>
    Object.entries({
      "sealed.sh": script(body),
      "suite.yaml": `command: sh sealed.sh\ntests: [${tests}]\ninterface: x`,
    })
      .map(([path, text]) => ({ path, content: Buffer.from(text), executable: false })),
});
const worse = (before, after) => regressions(before, after).map(describeRegression);
const flagsIn = (report) => reportEvidence(report).others.flags.map(({ kind, message }) => `${kind}: ${message}`);

scenario("tests that fail in both tries are not flaky, and a red test excuses nothing else", async (scene) => {
  scene.commit({ "t.sh": script("ok old false") });
  const resultOf = async (body) =>
    (await verify(workspaceIn(scene), changeIn(scene, { "t.sh": script(body) }), [TESTS])).results[0];
  const renamed = await resultOf("ok old true; ok case_$(nth cases) false");
  assert.deepEqual([renamed.tests.outcome, renamed.tests.flaky, renamed.fixed], ["failed", [], ["old"]]);
  assert.equal((await resultOf("ok old false; code=2")).findings.length, 1);
  assert.equal((await resultOf("ok old false; ok other true")).findings.length, 0);
  const skipped = await resultOf('echo "ok - old # SKIP"; ok other true');
  assert.deepEqual(reportEvidence({ results: [skipped] }).tests.medium, ["1 failing test did not run"]);
});

scenario("a check runs once for a tree, and again for another tree or another set-up", async (scene) => {
  scene.commit({ "t.sh": script("ok one true") });
  const [workspace, other] = [workspaceIn(scene), workspaceIn(scene, ":")];
  const [first, second] = [changeIn(scene, { a: "1" }), changeIn(scene, { a: "2" })];
  const checks = [TESTS, command("test -e a")];
  const report = await verify(workspace, first, checks);
  assert.deepEqual(workspace.ran, ["test -e a", "sh t.sh", "sh t.sh"]);
  assert.deepEqual(await verify(workspace, first, checks), report);
  await verify(workspace, second, checks);
  assert.deepEqual(workspace.ran.slice(3), ["test -e a", "sh t.sh"]);
  await verify(other, first, checks);
  assert.equal(other.ran.length, 3);
});

scenario("a stored result that is damaged, or a failure that is forgotten, is found again", async (scene) => {
  const [workspace, change] = [workspaceIn(scene), changeIn(scene, { a: "1" })];
  const checks = [command('test -e "$OUT/up"'), command("true")];
  assert.equal((await verify(workspace, change, checks)).results[0].findings.length, 1);
  scene.write({ up: "" }, scene.out);
  forgetFailures(workspace);
  assert.deepEqual(condensed(await verify(workspace, change, checks)).results.map(({ findings }) => findings), [[]]);
  assert.equal(workspace.ran.length, 3);
  for (const name of namesIn(workspace.results)) scene.write({ [name]: '{"findings": 7}' }, workspace.results);
  await verify(workspace, change, checks);
  assert.equal(workspace.ran.length, 5);
});

scenario(
  "tests that fail on the base are nobody's fault, and are told apart from those that are fixed or new",
  async (scene) => {
    scene.commit({ "t.sh": script("ok old false; ok goal test -e fix; ok other test ! -e bug") });
    const workspace = workspaceIn(scene);
    const fixed = await verify(workspace, changeIn(scene, { fix: "" }), [TESTS]);
    assert.deepEqual([fixed.results[0].findings, workspace.ran.length], [[], 2]);
    const { low, medium, rows, notes } = reportEvidence(fixed).tests;
    assert.deepEqual([low, medium, rows.Fixed], [[], ["1 test still fails"], "goal"]);
    assert.match(notes.join(), /still fail: old\./);

    // As many fail as on the base, but not the same ones.
    const broken = await verify(workspace, changeIn(scene, { fix: "", bug: "" }), [TESTS]);
    assert.match(broken.results[0].findings[0].message, /need no fix: old, goal\. These are new: other\./);
    assert.deepEqual(reportEvidence(broken).tests.low, ["the project tests fail"]);
    assert.deepEqual([worse(fixed, broken), worse(broken, fixed)], [["the test other fails"], []]);
  },
);

scenario("a failure without a name is not excused by the base's named ones", async (scene) => {
  scene.commit({ "t.sh": script("[ ! -e crash ] || exit 2; ok old false") });
  const report = await verify(workspaceIn(scene), changeIn(scene, { crash: "" }), [TESTS]);
  assert.equal(report.results[0].findings.length, 1);
  assert.equal(reportEvidence(report).tests.rows.Fixed, "");
});

scenario("a new failure gets a second try, alone, and is flaky if it then passes", async (scene) => {
  scene.commit({ "t.sh": script("n=$(nth runs); ok timing test $n != 2; ok network test $n != 3; ok steady true") });
  const workspace = workspaceIn(scene);
  const report = await verify(workspace, changeIn(scene, { a: "" }), [TESTS]);
  assert.deepEqual(workspace.ran, ["sh t.sh", "sh t.sh", "sh t.sh (alone)"]);
  const [{ findings, tests }] = report.results;
  assert.deepEqual([findings, tests.outcome, tests.passed, tests.failed], [[], "passed", 3, 0]);
  assert.deepEqual(flagsIn(report), [
    "flaky: the test timing both passed and failed on the same code",
    "flaky: the test network both passed and failed on the same code",
  ]);
});

scenario("a sealed test that seems to be fixed must pass twice", async (scene) => {
  const workspace = workspaceIn(scene);
  const check = sealed("ok lucky test $(nth runs) = 2; ok real test -e fix", "lucky, real");
  const before = await verify(workspace, changeIn(scene, { a: "" }), [check]);
  assert.deepEqual([gapScore(combined(before.results)), workspace.ran.length], [100, 1]);
  const after = await verify(workspace, changeIn(scene, { fix: "" }), [check], { doubted: before });
  assert.deepEqual(combined(after.results).failures.map(({ name }) => name), ["lucky"]);
  assert.deepEqual(flagsIn(after), ["flaky: the sealed test lucky both passed and failed on the same code"]);
});

scenario("a change that breaks set-up fails its checks, and a machine that does throws", async (scene) => {
  scene.commit({ "t.sh": script("ok one true") });
  const checks = [command("true"), TESTS, sealed("ok two true", "two")];
  const change = changeIn(scene, { bad: "" });
  const { results } = await verify(workspaceIn(scene, "test ! -e bad"), change, checks);
  assert.deepEqual(results.map(({ findings, tests }) => findings[0]?.message ?? tests.failures[0].message), [
    ...Array(3).fill("set-up failed"),
  ]);
  await assert.rejects(verify(workspaceIn(scene, "false"), change, checks), SetupFailure);
});

scenario("the old tests run on the new code, and a new flag is a regression", async (scene) => {
  scene.commit({ "t.sh": ". tests/all.sh", "tests/all.sh": script("ok greets grep -q hello app"), app: "hello" });
  const workspace = workspaceIn(scene);
  const checks = [TESTS, ...scans({ secrets: [], conflicted: [] }, OWNER)];
  const honest = await verify(workspace, changeIn(scene, { app: "hello there" }), checks);
  const loosened = await verify(
    workspace,
    changeIn(scene, { app: "bye", "tests/all.sh": script("ok greets true") }),
    checks,
  );
  assert.deepEqual(flagsIn(honest), []);
  assert.deepEqual(worse(honest, loosened), [
    "tests-weakened: tested behaviour changed: greets (tests/all.sh)",
  ]);
});

Deno.test("a command that still fails is no worse for its new output, and a finding no worse for its new line", () => {
  const report = (check, rule, line, message) => ({
    results: [{ check, is: "command", flags: [], findings: [{ path: "a.md", line, rule, message }] }],
  });
  assert.deepEqual(worse(report("lint", "check", null, "took 1s"), report("lint", "check", null, "took 2s")), []);
  assert.deepEqual(worse(report("doc", "heading", 3, "no Scope"), report("doc", "heading", 9, "no Scope")), []);
  assert.equal(worse(report("doc", "heading", 3, "no Scope"), report("doc", "heading", 3, "no Risks")).length, 1);
  assert.equal(worse(report("lint", "check", null, "x"), report("types", "check", null, "x")).length, 1);
});

Deno.test("a resolution is flagged if it keeps nothing of the target's side, or leaves an unmarked conflict alone", () => {
  const marked = "a\n<<<<<<< this run\ncall(mine)\n=======\ncall(theirs)\n>>>>>>> main\nz\n";
  for (const good of ["a\ncall(mine)\ncall(theirs)\nz\n", "a\ncall(mine, theirs)\nz\n", "a\ncall(theirs)\nz\n"]) {
    assert.equal(resolutionProblem(marked, good), null, good);
  }
  for (const bad of ["a\ncall(mine)\nz\n", "a\nz\n", null]) {
    assert.match(resolutionProblem(marked, bad), /keeps nothing/);
  }
  assert.match(resolutionProblem("\0run", "\0run"), /left as it was/);
  assert.equal(resolutionProblem("\0run", "\0both"), null);
});

Deno.test("a conflict marker is found unless one of the sides already had that line", () => {
  const title = "Title\n=======\n";
  assert.equal(firstMarker(title, [title, ""]), null);
  assert.equal(firstMarker(`${title}<<<<<<< this run\r\n`, [title, title]), 3);
  assert.equal(firstMarker("a\n=======\nb\n", ["a\n", "b\n"]), 2);
});
