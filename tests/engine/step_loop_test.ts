import assert from "node:assert/strict";
import { BINARY, RUNTIMES, scenario } from "../support/scene.ts";
import { documentStep, given, promptOf, turns } from "../support/scripted.ts";

const STEPS = ["a", "b", "c"];
const phases = [{ id: "model", steps: STEPS.map((id) => documentStep(id)) }];
const ofStep = (scene, step) => turns(scene).filter((turn) => turn.startsWith(`${step} `));

for (const [runtime, program] of RUNTIMES) {
  for (const step of STEPS) {
    const only = (script) => `if [ $step = ${step} ]; then ${script}; else good; fi`;

    scenario(`under ${runtime}, step ${step} is cut off with valid files, and costs no further turn`, async (scene) => {
      scene.program = program;
      given(scene, only("good; cutoff"), { phases });
      const { stdout } = await scene.exits(3, ["run", "a goal"]);
      assert.deepEqual(turns(scene), ["a start -", "b start -", "c start -"]);
      assert.match(stdout, new RegExp(`\\[${step}\\] .*cut off \\(length\\) · 1 of 1 artifact fresh · no findings`));
      assert.match(stdout, /Confidence: 🟡 Medium \(cut off, salvaged\)/);
      scene.program = BINARY;
    });

    scenario(`under ${runtime}, step ${step} has its wrong headings repaired once, in its session`, async (scene) => {
      scene.program = program;
      given(scene, only("if [ $reason = start ]; then wrong; cutoff; else good; fi"), { phases });
      await scene.exits(3, ["run", "a goal"]);
      assert.deepEqual(ofStep(scene, step), [`${step} start -`, `${step} repair ${step}-1`]);
      assert.equal(turns(scene).length, 4);
      const repair = promptOf(scene, step, 2);
      assert.match(repair, new RegExp(`${step}.md:1: found "## Scope" \\(H2\\); expected "# Scope"`));
      assert.doesNotMatch(repair, /a goal/);
      scene.program = BINARY;
    });

    scenario(`under ${runtime}, step ${step} produces nothing, is retried once, and fails`, async (scene) => {
      scene.program = program;
      given(scene, only("echo I was about to; cutoff"), { phases });
      const { stdout } = await scene.exits(1, ["run", "a goal"]);
      assert.deepEqual(turns(scene).slice(STEPS.indexOf(step)), [`${step} start -`, `${step} retry ${step}-1`]);
      assert.match(stdout, /last words:\n.*I was about to/);
      scene.program = BINARY;
    });
  }
}

scenario("an agent that only asks a question and exits 0 is repaired, and never believed", async (scene) => {
  given(scene, 'echo "Shall I write it? All done."');
  await scene.exits(1, ["run", "a goal"]);
  assert.deepEqual(turns(scene), ["doc start -", "doc repair doc-1", "doc repair doc-1"]);
  assert.match(promptOf(scene, "doc", 2), /does not exist[^]*cannot wait for an answer/);
  assert.deepEqual((await scene.state()).failure.findings.map(({ rule }) => rule), ["missing"]);
});

scenario("an old file that was only touched, or is dated tomorrow, is stale", async (scene) => {
  scene.commit({ "doc.md": "# Scope\n\nOld.\n\n# Risks\n\nOld.\n" });
  given(scene, "touch -d tomorrow doc.md", { limits: { repairs: 0 } });
  await scene.exits(1, ["run", "a goal"]);
  assert.deepEqual((await scene.state()).failure.findings.map(({ rule }) => rule), ["stale"]);
});

scenario("a file that the agent reports writing is fresh, even with the same content", async (scene) => {
  scene.commit({ "doc.md": "# Scope\n\nOld.\n\n# Risks\n\nOld.\n" });
  given(scene, `echo '{"type":"file","path":"doc.md"}'; cutoff`);
  await scene.exits(3, ["run", "a goal"]);
  assert.equal(turns(scene).length, 1);
});

scenario("a valid file on the very last repair counts, even if that turn is cut off", async (scene) => {
  given(scene, "if [ $turn = 3 ]; then good; exit 1; else wrong; fi");
  const { stdout } = await scene.exits(3, ["run", "a goal"]);
  assert.match(stdout, /2 repairs/);
});

scenario("prose about 429 and rate limits is only prose", async (scene) => {
  given(scene, 'echo "HTTP 429: rate limit exceeded, 401 unauthorized"; echo "rate limit" >&2; good');
  const { stdout } = await scene.exits(3, ["run", "a goal"]);
  assert.match(stdout, /Confidence: 🟢 High/);
});

scenario("an agent that prints its result and hangs, or leaves a child on its output, has finished", async (scene) => {
  const script = "good; if [ $step = a ]; then finish stop; sleep 600; else sleep 600 & fi";
  given(scene, script, { phases: [{ id: "both", steps: [documentStep("a"), documentStep("b")] }] });
  const { stdout } = await scene.exits(3, ["run", "a goal"]);
  assert.match(stdout, /Confidence: 🟢 High/);
});

scenario("a 300 KB goal reaches the agent whole", async (scene) => {
  given(scene, "good");
  const goal = "many words ".repeat(28_000) + "the end";
  await scene.exits(3, ["run", "--goal-file", "-"], { input: goal });
  assert.ok(promptOf(scene, "doc", 1).includes(goal));
});

scenario("a stale PWD or GIT_DIR leads neither Gatehouse nor the agent astray", async (scene) => {
  given(scene, 'good; echo "$PWD $(git rev-parse --abbrev-ref HEAD)" > "$OUT/seen"');
  const env = { PWD: scene.home, GIT_DIR: scene.out, GIT_WORK_TREE: scene.out, GIT_INDEX_FILE: "/nowhere" };
  await scene.exits(3, ["run", "a goal"], { env });
  const { worktree_path, branch } = await scene.state();
  assert.equal(scene.read("seen", scene.out), `${worktree_path} ${branch}\n`);
});

scenario("silence and the time limit are cutoffs, and what was written is salvaged (slow)", async (scene) => {
  const script = "good; if [ $step = a ]; then hang; else while :; do echo busy; sleep 0.1; done; fi";
  const steps = [documentStep("a"), documentStep("b")];
  given(scene, script, { phases: [{ id: "both", steps }], limits: { idle: "2s", timeout: "3s" } });
  await scene.exits(3, ["run", "a goal"]);
  const endings = (await scene.events()).filter(({ type }) => type === "ending");
  assert.deepEqual(endings.map(({ detail }) => detail), ["silence", "timeout"]);
});

scenario("a fatal ending fails at once, and resume validates the files before it spends a turn", async (scene) => {
  given(scene, `finish fatal ',"message":"Sign in first."'`);
  assert.match((await scene.exits(1, ["run", "a goal"])).stdout, /Sign in first\./);
  scene.write({ "doc.md": "# Scope\n\nMine.\n\n# Risks\n\nMine.\n" }, (await scene.state()).worktree_path);
  await scene.exits(3, ["resume"]);
  assert.equal(turns(scene).length, 1);
});

scenario("resume after a failure grants a new budget, and numbers its turns on", async (scene) => {
  given(scene, "if [ $turn = 5 ]; then good; else wrong; fi");
  await scene.exits(1, ["run", "a goal"]);
  await scene.exits(3, ["resume"]);
  assert.deepEqual(turns(scene).map((turn) => turn.split(" ")[1]), ["start", "repair", "repair", "repair", "repair"]);
});

scenario(
  "a lost session costs no repair, and the new one is told the task, the files and the findings",
  async (scene) => {
    given(scene, "case $turn in 1) wrong ;; 2) finish session-gone ;; *) good ;; esac", { limits: { repairs: 1 } });
    await scene.exits(3, ["run", "a goal"]);
    assert.deepEqual(turns(scene), ["doc start -", "doc repair doc-1", "doc repair -"]);
    assert.match(promptOf(scene, "doc", 3), /a goal[^]*Already on disk[^]*- doc\.md[^]*heading-level/);
  },
);

scenario(
  "a failing check is a finding with its output, and what checks leave behind is not committed",
  async (scene) => {
    const checks = ["touch litter; test -f extra || { echo extra is missing; exit 7; }"];
    given(scene, "good; [ $reason = start ] || touch extra", { phases: [documentStep("doc", { checks })] });
    await scene.exits(3, ["run", "a goal"]);
    assert.match(promptOf(scene, "doc", 2), /exited with 7:\s+extra is missing/);
    const files = scene.git("ls-tree", "-r", "--name-only", (await scene.state()).branch).split("\n");
    assert.deepEqual(files, ["README.md", "doc.md", "extra", "gatehouse.yaml"]);
  },
);

scenario("a run step has no repair, gets the goal as text, and runs again on resume", async (scene) => {
  const run = 'test -f "$OUT/ready" || { echo not ready; exit 3; }; printf %s {{goal}} > goal.txt';
  given(scene, "good", { phases: [{ id: "scan", run, artifacts: ["goal.txt"] }] });
  const goal = `it's "$(touch pwned)" \`touch pwned\`; {{goal}}`;
  assert.match((await scene.exits(1, ["run", goal])).stdout, /exited with 3[^]*not ready/);
  scene.write({ ready: "" }, scene.out);
  await scene.exits(3, ["resume"]);
  const { worktree_path } = await scene.state();
  assert.equal(scene.read("goal.txt", worktree_path), goal);
  assert.ok(!scene.exists("pwned", worktree_path));
  assert.deepEqual(turns(scene), []);
});

scenario("an agent that commits and switches branch loses nothing, and moves nothing", async (scene) => {
  const script = "good; git add -A; git commit -qm mine; git switch -qc elsewhere; echo more > more.txt";
  given(scene, script, { workspace: { sandbox: "off" } });
  await scene.exits(3, ["run", "a goal"]);
  const { worktree_path, branch } = await scene.state();
  assert.equal(scene.git("-C", worktree_path, "status", "--short", "--branch"), `## ${branch}`);
  assert.equal(scene.git("log", "--format=%s", `main..${branch}`), "Step doc");
  assert.equal(scene.git("diff", "--name-only", "main", branch), "doc.md\nmore.txt");
});

scenario("a nested repository is a finding until it is a plain folder", async (scene) => {
  given(scene, "good; if [ $reason = start ]; then git init -q inner; put inner/f x; else rm -rf inner/.git; fi");
  await scene.exits(3, ["run", "a goal"]);
  assert.match(promptOf(scene, "doc", 2), /inner: is a nested git repository/);
  assert.equal(scene.git("show", `${(await scene.state()).branch}:inner/f`), "x");
});

scenario("a later step that spoils an earlier one's artifact is called out", async (scene) => {
  const steps = [documentStep("a"), documentStep("b")];
  given(scene, "good; [ $step = a ] || wrong a.md", { phases: [{ id: "both", steps }] });
  assert.match((await scene.exits(3, ["run", "a goal"])).stdout, /🔴 Low[^]*No longer valid: a\.md:1/);
});

scenario("a missing input fails the step before any turn", async (scene) => {
  given(scene, "good", { phases: [documentStep("doc", { inputs: ["notes.md"] })] });
  assert.match((await scene.exits(1, ["run", "a goal"])).stdout, /notes\.md: the file does not exist/);
  assert.deepEqual(turns(scene), []);
});

scenario("escape sequences from a goal or an agent reach no terminal, state or commit", async (scene) => {
  given(scene, "printf '\\033]0;title\\007\\033[2Jhello\\n'; good");
  const { stdout } = await scene.exits(3, ["run", "--skip-all", "red \x1b[31mgoal"]);
  const merged = await scene.exits(0, ["approve", "--merge"]);
  const logs = await scene.exits(0, ["logs"]);
  assert.match(stdout, /│ hello/);
  assert.ok(![stdout, merged.stdout, logs.stdout].join("").includes("\x1b"));
  assert.equal(scene.git("log", "-1", "--format=%s"), "red goal");
});
