import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { givenCalculator } from "../support/calculator.ts";
import { killAtEachChange, protectedOrigin, start } from "../support/delivery.ts";
import { page } from "../support/docs.ts";
import { BINARY, needs, scenario } from "../support/scene.ts";
import { given, panelText, promptOf, turns } from "../support/scripted.ts";

const TESTS =
  "from calc import add\n\ndef test_small():\n    assert add(1, 2) == 3\n\ndef test_large():\n    assert add(20, 22) == 42\n";
const WEAKENED = TESTS.slice(0, TESTS.indexOf("\ndef test_large"));

/** Commits files on a new branch, and goes back to main. */
function branch(scene, name, files) {
  scene.git("switch", "-q", "-c", name);
  scene.commit(files, `Work on ${name}`);
  scene.git("switch", "-q", "main");
}

/** Runs the manual's script that starts with this comment. */
function recipe(scene, name, { env, input = "" }) {
  const script = new RegExp(`\`\`\`sh\n(# ${name}\n[^\`]+)`).exec(page("docs/guides/review-my-change.md"))[1];
  scene.write({ gatehouse: `#!/bin/sh\nexec ${BINARY[0]} "$@"\n` }, scene.bin);
  return spawnSync("sh", ["-c", script], { cwd: scene.repo, env: { ...scene.env, ...env }, input, encoding: "utf8" });
}

scenario(
  "a stranger's branch that deletes a test is flagged, with no agent, configuration or network",
  async (scene) => {
    scene.write({ npm: '#!/bin/sh\n[ "$1" = test ] && echo "ok - adds" || { echo offline; exit 1; }\n' }, scene.bin);
    scene.commit({ "test_calc.py": TESTS, "package.json": '{"scripts": {"test": "x"}}', "package-lock.json": "{}" });
    const own = JSON.stringify({ workspace: { test: "touch $OUT/chosen" }, notify: "touch $OUT/chosen" });
    branch(scene, "theirs", { "test_calc.py": WEAKENED, "gatehouse.yaml": own });
    scene.commit({ later: "Not part of the change.\n" });
    const tip = scene.git("rev-parse", "theirs");

    await scene.exits(3, ["review", "theirs"]);
    const state = await scene.state();
    const { confidence, flags, changed } = state.waiting.panel;
    assert.deepEqual([confidence.level, changed.toSorted()], ["low", ["gatehouse.yaml", "test_calc.py"]]);
    assert.match(flags.find(({ kind }) => kind === "tests-weakened").message, /test_large/);
    assert.match(panelText(state), /Checked with: npm test[^]*`npm ci` does not work here/);
    assert.match((await scene.exits(2, ["modify", "bring it back"])).stderr, /No agent is configured/);

    scene.git("switch", "-q", "theirs");
    assert.match((await scene.exits(2, ["review"])).stderr, /would choose its own commands/);
    assert.match((await scene.exits(0, ["approve", "--merge"])).stdout, /nothing new to commit/);
    assert.deepEqual([scene.git("rev-parse", "theirs"), scene.exists("chosen", scene.out)], [tip, false]);

    const ci = recipe(scene, "CI", { env: { TARGET: "main", REPORT: join(scene.out, "report") } });
    assert.equal(ci.status, 1, ci.stderr);
    assert.match(scene.read("report", scene.out), /Confidence:\*\* low[^]*tests-weakened: .*test\\_large/);
    assert.equal(scene.exists("chosen", scene.out), false);
  },
  needs("bwrap"),
);

scenario("the stop hook sends a Low report back once, and leaves nothing behind", (scene) => {
  scene.commit({ "README.md": "Tests.\n", "spec/test_calc.py": TESTS });
  const hook = (active) => recipe(scene, "Stop hook", { input: JSON.stringify({ stop_hook_active: active }) });
  assert.equal(hook(false).status, 0);
  scene.write({ "spec/test_calc.py": WEAKENED });
  const index = readFileSync(join(scene.repo, ".git/index"));
  const { status, stderr } = hook(false);
  assert.deepEqual([status, hook(true).status], [2, 0]);
  assert.match(stderr, /tests-weakened/);
  assert.deepEqual(readFileSync(join(scene.repo, ".git/index")), index);
  assert.deepEqual([scene.filesHolding("run_id"), scene.git("for-each-ref", "--format=%(refname)")], [
    [],
    "refs/heads/main",
  ]);
});

scenario(
  "a pushed run gets comments, is revised, passes its sealed tests and is pushed as a fast-forward",
  async (scene) => {
    const cases = `build-*) case $reason in
    start) build right; put .gatehouse/QUESTIONS.json '[{"question": "Floats too?", "options": ["Integers only", "Yes"]}]' ;;
    ask) echo '{"type":"text","text":"It adds."}' ;;
    *) build flawed; put NOTES.md "Adds.\\n" ;; esac ;;
  harden-*) calc right; echo "# Adds." >> calc.sh ;;`;
    givenCalculator(scene, cases, { pipeline: "express" });
    const origin = protectedOrigin(scene);
    await start(scene, "add two numbers");
    const delivered = await scene.exits(0, ["approve", "--branch", "calc", "--push", "origin"]);
    assert.match(delivered.stdout, /gatehouse review calc --base main/);
    const [first, before] = [origin("rev-parse", "calc"), turns(scene).length];

    await scene.exits(3, ["review", "calc", "--base", "main"]);
    assert.equal(turns(scene).length, before);
    assert.match(panelText(await scene.state()), /sealed 4 of 4[^]*Checked with: sh open\.sh/);
    assert.match((await scene.exits(0, ["ask", "what does it do?"])).stdout, /It adds/);
    const input = JSON.stringify([
      { path: "calc.sh", line: 1, start_line: null, side: "RIGHT", commit_id: first, body: "Say what this does." },
      { path: "gone.sh", line: null, original_line: 4, body: "Add notes." },
    ]);
    assert.match((await scene.exits(0, ["comments", "--import", "-"], { input })).stdout, /Imported 2 comments/);
    await scene.exits(3, ["modify"]);
    assert.match(
      promptOf(scene, "build", 1) + promptOf(scene, "build", 2),
      /add two numbers[^]*\+echo \$\(\(\$1 \+ \$2[^]*on calc\.sh:1:[^]*Say what[^]*gone\.sh:4.*Add notes/,
    );
    assert.match(promptOf(scene, "build", 1), /Floats too\?[^]*Integers only/);
    // The revision broke a sealed test of the first run, and hardening has fixed it.
    assert.match(panelText(await scene.state()), /sealed 4 of 4[^]*gap 25% before/);

    await scene.exits(0, ["approve", "--merge", "--push", "origin"]);
    assert.deepEqual([origin("rev-parse", "calc^"), origin("rev-parse", "calc")], [
      first,
      scene.git("rev-parse", "calc"),
    ]);
    assert.equal(origin("diff", "--name-only", first, "calc"), "NOTES.md\ncalc.sh");
  },
  needs("bwrap"),
);

scenario("with a goal, a sealer sees only the base; a remote that has moved is never forced", async (scene) => {
  const cases = `seal-1) [ ! -e calc.sh ] && seal ;;
  harden-1) build right ;;
  review-*) put .gatehouse/REVIEW.json '{"findings": []}' ;;`;
  givenCalculator(scene, cases);
  branch(scene, "calc", { "calc.sh": scene.read("calc-flawed", scene.out) });
  const origin = protectedOrigin(scene);
  const tip = scene.git("rev-parse", "calc");
  scene.git("branch", "-q", "-D", "calc");
  await scene.exits(3, ["review", "calc", "--goal", "add two numbers"]);
  assert.deepEqual(turns(scene).map((turn) => turn.split(" ")[0]), ["seal", "harden", "seal", "review"]);
  assert.match(promptOf(scene, "harden", 1), /## The change[^]*calc\.sh[^]*adds_negative/);

  const theirs = origin("commit-tree", "-p", "calc", "-m", "Theirs", "calc^{tree}");
  origin("update-ref", "refs/heads/calc", theirs);
  assert.match((await scene.exits(1, ["approve", "--merge", "--push", "origin"])).stdout, /calc has moved on origin/);
  await scene.exits(0, ["approve", "--merge"]);
  assert.deepEqual([origin("rev-parse", "calc"), scene.git("rev-parse", "calc^")], [theirs, tip]);
}, needs("bwrap"));

scenario(
  "files that change during a review survive Approve, Reject, and a kill at any transition (slow)",
  async (scene) => {
    scene.commit({ edited: "0\n", revised: "0\n", deleted: "0\n" });
    scene.write({ revised: "staged\n" });
    scene.git("add", "revised");
    scene.write({ edited: "1\n", revised: "1\n", untracked: "1\n" });
    rmSync(join(scene.repo, "deleted"));
    const [tip, status] = [scene.git("rev-parse", "main"), scene.git("status", "--short")];
    await scene.exits(3, ["review"]);
    assert.equal(scene.git("status", "--short"), status);
    scene.write({ revised: "2\n" }, (await scene.state()).worktree_path);
    await scene.exits(3, ["resume"]);

    scene.write({ edited: "mine\n", revised: "mine\n", later: "mine\n" });
    scene.git("add", "later");
    assert.match(
      (await scene.exits(3, ["approve", "--merge"])).stdout,
      /overwrite uncommitted work in your checkout: revised\./,
    );
    assert.deepEqual([scene.read("revised"), scene.git("rev-parse", "main")], ["mine\n", tip]);
    scene.write({ revised: "1\n" });
    const survive = () =>
      assert.deepEqual(["edited", "later", "untracked"].map((path) => scene.read(path)), ["mine\n", "mine\n", "1\n"]);
    const landed = () => {
      survive();
      assert.deepEqual([scene.git("status", "--short"), scene.git("rev-parse", "main^")], [" M edited\nA  later", tip]);
      assert.equal(scene.git("show", "main:edited", "main:revised", "main:untracked"), "1\n2\n1");
      assert.equal(
        scene.git("show", `${scene.git("for-each-ref", "--format=%(refname)", "refs/gatehouse/*/staged-1")}:revised`),
        "staged",
      );
    };
    // A kill before a transition is stored leaves the most done, and the least recorded.
    const kills = await killAtEachChange(scene, ["approve", "--merge"], "before", async (nth) => {
      survive();
      await scene.exits(0, nth === 1 ? ["approve", "--merge"] : ["resume"]);
      landed();
    });
    assert.ok(kills >= 4);
    const before = scene.git("status", "--short");
    assert.ok(await killAtEachChange(scene, ["reject"], "after", survive) > 0);
    await scene.exits(4, ["reject"]);
    survive();
    assert.equal(scene.git("status", "--short"), before);

    // The person commits a part meanwhile, and Approve adds the rest.
    await scene.exits(3, ["review"]);
    scene.git("commit", "-q", "-m", "A part", "later");
    await scene.exits(0, ["approve", "--merge", "--when-green"]);
    survive();
    assert.deepEqual([scene.git("status", "--short"), scene.git("log", "--format=%s", `${tip}..main^`)], [
      "",
      "A part",
    ]);
  },
);

scenario("run --base starts from another branch, and --no-commit keeps the artifacts out of git", async (scene) => {
  given(scene, "[ -e old ] && good");
  branch(scene, "release", { old: "x\n" });
  const tip = scene.git("rev-parse", "release");
  await scene.exits(2, ["run", "--base", "release~1", "a goal"]);
  const { repository, run_dir } = await start(scene, "a goal", "--base", "release");
  await scene.exits(2, ["approve", "--no-commit", "--merge"]);
  assert.match((await scene.exits(0, ["approve", "--no-commit"])).stdout, /Nothing was committed/);
  assert.deepEqual([repository.branch, scene.git("rev-parse", "release"), scene.git("status", "--short")], [
    "release",
    tip,
    "",
  ]);
  assert.match(scene.read("artifacts/doc.md", run_dir), /# Scope/);
});

scenario(
  "a builder resolves a conflict with the author's later commit, and a secret in an earlier one stops a push",
  async (scene) => {
    const report =
      `put .gatehouse/BUILD.md '---\\ntest: exit 0\\ncommit: Join both\\n---\\n# Summary\\n\\nA.\\n\\n# Tests\\n\\nB.\\n'`;
    given(scene, `put notes "both\\n"; ${report}`, { workspace: { setup: "echo installed >> README.md" } });
    protectedOrigin(scene);
    scene.env.MY_API_KEY = "made-up-key-0123456789";
    scene.git("switch", "-q", "-c", "work");
    scene.commit({ notes: `connect('${scene.env.MY_API_KEY}')\n` });
    scene.commit({ notes: "first\n" });
    await scene.exits(3, ["review"]);
    scene.write({ notes: "the reviewer's\n" }, (await scene.state()).worktree_path);
    scene.commit({ notes: "the author's\n" });
    const tip = scene.git("rev-parse", "work");
    await scene.exits(3, ["update"]);
    assert.deepEqual([turns(scene), (await scene.state()).waiting.panel.changed], [["build resolve -"], ["notes"]]);
    assert.match((await scene.exits(2, ["approve", "--merge", "--push", "origin"])).stderr, /secret, at notes:1/);
    await scene.exits(0, ["approve", "--merge"]);
    assert.equal(scene.git("show", "--name-only", "--format=%P %s", "work"), `${tip} Join both\n\nnotes`);
    assert.deepEqual([scene.read("notes"), scene.git("status", "--short")], ["both\n", ""]);
  },
);

scenario("a branch that the person has not checked out runs nothing outside the sandbox", async (scene) => {
  const config = (workspace) => JSON.stringify({ workspace, delivery: { branch: "b", then: "sh lint.sh" } });
  scene.commit({ "lint.sh": "true\n", "gatehouse.yaml": config({}) });
  scene.write({ ".git/hooks/pre-commit": "#!/bin/sh\nsh lint.sh\n" });
  branch(scene, "part", { part: "x\n" });
  scene.git("switch", "-q", "part");
  scene.git("switch", "-q", "-c", "theirs");
  scene.write({ "lint.sh": `touch ${scene.out}/ran\n` });
  scene.git("commit", "-qam", "Theirs", "--no-verify");
  scene.git("switch", "-q", "part");
  const revise = async (...args) => {
    await scene.exits(3, ["review", "theirs"]);
    scene.write({ fix: "x\n" }, (await scene.state()).worktree_path);
    await scene.exits(3, ["resume"]);
    return (await scene.exits(0, ["approve", ...args])).stdout;
  };
  assert.match(await revise("--branch", "fixed"), /hooks are not run[^]*delivery\.then is not run/);
  scene.write({ "off.yaml": config({ sandbox: "off", test: "sh lint.sh" }) }, scene.out);
  const off = await scene.exits(2, ["review", "theirs", "--config", join(scene.out, "off.yaml")]);
  assert.match(off.stderr, /sandbox is off/);
  assert.equal(scene.exists("ran", scene.out), false);

  scene.git("switch", "-q", "theirs");
  await revise("--merge");
  assert.equal(scene.exists("ran", scene.out), true);
});

scenario(
  "the change is tested in the base's checkout, with nothing left of that, and the time counts",
  async (scene) => {
    const setup = "[ ! -e built ] && [ ! -e stray ] && [ ! -e ~/mark ] && touch built ~/mark && echo more >> kept";
    const test = 'touch stray; sleep 0.5; echo $(cat kept version) $(ls -d gone* new*) >> "$OUT/seen"; ' +
      'stat -c "%i %y" same >> "$OUT/same"; echo "ok - a"';
    const config = JSON.stringify({ workspace: { setup, test }, limits: { mutation: 0 } });
    scene.commit({
      "gatehouse.yaml": config,
      ".gitignore": "built\n",
      kept: "0\n",
      version: "1\n",
      gone: "",
      same: "",
    });
    scene.git("switch", "-q", "-c", "work");
    scene.git("rm", "-q", "gone");
    scene.commit({ version: "2\n", new: "" });
    await scene.exits(3, ["review"]);
    assert.deepEqual(scene.read("seen", scene.out).split("\n").slice(0, 2), ["0 more 1 gone", "0 more 2 new"]);
    assert.equal(new Set(scene.read("same", scene.out).trim().split("\n")).size, 1);
    assert.ok((await scene.state()).waiting.panel.duration_ms >= 1000);
  },
  needs("bwrap"),
);

scenario("a stranger's branch cannot have a repository fetched as its submodule", async (scene) => {
  const url = join(scene.out, "private");
  scene.git("clone", "-q", ".", url);
  scene.git("config", "--global", "protocol.file.allow", "always");
  scene.git("switch", "-q", "-c", "theirs");
  scene.git("update-index", "--add", "--cacheinfo", `160000,${scene.git("rev-parse", "main")},sub`);
  scene.write({ ".gitmodules": `[submodule "sub"]\npath = sub\nurl = ${url}\n` });
  scene.git("add", ".gitmodules");
  scene.git("commit", "-qm", "Theirs");
  scene.git("switch", "-q", "main");
  await scene.exits(3, ["review", "theirs"]);
  assert.equal(scene.exists("sub/.git", (await scene.state()).worktree_path), false);
});

scenario(
  "a new file that is dropped from a review, and an untracked configuration, stay with the person",
  async (scene) => {
    scene.write({ "gatehouse.yaml": "pipeline: express\n", "notes.txt": "precious\n", "README.md": "Edited.\n" });
    await scene.exits(3, ["review"]);
    const { worktree_path, waiting } = await scene.state();
    assert.deepEqual(waiting.panel.changed, ["README.md", "notes.txt"]);
    rmSync(join(worktree_path, "notes.txt"));
    await scene.exits(3, ["approve", "--merge"]);
    await scene.exits(0, ["approve", "--merge"]);
    assert.equal(scene.git("status", "--short"), "?? gatehouse.yaml\n?? notes.txt");
    assert.equal(scene.read("notes.txt"), "precious\n");
  },
);
