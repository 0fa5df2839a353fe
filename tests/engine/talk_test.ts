import assert from "node:assert/strict";
import { givenCalculator, SECRET } from "../support/calculator.ts";
import { scenario, until } from "../support/scene.ts";
import { documentStep, given, promptOf, turns } from "../support/scripted.ts";

scenario("ask prints the session's answer, and leaves the files and the presentation as they were", async (scene) => {
  given(
    scene,
    'if [ $reason = ask ]; then echo "Because it is simpler."; spend 7; put doc.md spoilt; put new.md x; else good; fi',
  );
  await scene.exits(3, ["run", "a goal"]);
  const before = await scene.state();
  scene.write({ "mine.md": "my edit" }, before.worktree_path);

  const { stdout, stderr } = await scene.exits(0, ["ask", "why $(this)?"]);
  assert.equal(stdout, "Because it is simpler.\n");
  assert.match(stderr, /changed files while it answered.*undone/);
  assert.deepEqual(turns(scene), ["doc start -", "doc ask doc-1"]);
  assert.match(promptOf(scene, "doc", 2), /change no file\.\n\nwhy \$\(this\)\?/);
  const after = await scene.state();
  assert.deepEqual([after.status, after.waiting], ["waiting", before.waiting]);
  assert.match(scene.read("doc.md", after.worktree_path), /Turn 1/);
  assert.deepEqual(["mine.md", "new.md"].map((path) => scene.exists(path, after.worktree_path)), [true, false]);

  assert.equal(scene.read("transcripts/doc-2.prompt.md", after.run_dir), promptOf(scene, "doc", 2));
  assert.match((await scene.exits(0, ["status"])).stdout, /doc .*2 turns, 7 tokens/);
  await scene.exits(2, ["ask", " "]);
  await scene.exits(2, ["ask", "x"], { env: { GATEHOUSE_RUN: "any" } });
  assert.match((await scene.exits(2, ["steer", "x"])).stderr, /gatehouse modify/);
});

scenario("a session that is gone is told its task before the question", async (scene) => {
  given(scene, "case $turn in 1) good ;; 2) finish session-gone ;; 3) echo Here. ;; *) finish rate-limit ;; esac");
  await scene.exits(3, ["run", "a goal"]);
  assert.equal((await scene.exits(0, ["ask", "where?"])).stdout, "Here.\n");
  assert.match(promptOf(scene, "doc", 3), /Write doc for: a goal[^]*where\?/);
  assert.match((await scene.exits(1, ["ask", "again?"])).stderr, /Ask again later/);
});

scenario("what the sealer is asked and answers stays in the vault", async (scene) => {
  givenCalculator(scene, `seal-2) echo "It calls ${SECRET}." ;;`);
  await scene.exits(3, ["run", "--express", "add two numbers"]);
  assert.match((await scene.exits(0, ["ask", "--step", "seal", "how?"])).stdout, new RegExp(SECRET));
  const { run_dir } = await scene.state();
  assert.deepEqual(scene.filesHolding(SECRET).filter((path) => !path.startsWith(`${run_dir}/vault/`)), []);
  assert.ok(scene.exists("vault/transcripts/seal-1.prompt.md", run_dir));
  assert.ok(!scene.exists("transcripts/seal-1.prompt.md", run_dir));
});

scenario("steer ends the turn and continues its session, at no cost in retries or confidence", async (scene) => {
  given(scene, "if [ $reason = start ]; then good; hang; else good; fi", { limits: { retries: 0 } });
  const { done } = scene.start(["run", "a goal"]);
  await until(() => scene.exists("hanging", scene.out));
  await scene.exits(2, ["steer", "x"], { env: { GATEHOUSE_RUN: "any" } });
  await scene.exits(2, ["steer", "--step", "other", "x"]);
  await scene.exits(2, ["ask", "why?"]);
  await scene.exits(0, ["steer", "- use `one` table"]);
  assert.equal((await done).code, 3);
  assert.deepEqual(turns(scene), ["doc start -", "doc steer doc-1"]);
  assert.match(promptOf(scene, "doc", 2), /- use `one` table/);
  assert.doesNotMatch(promptOf(scene, "doc", 2), /cut off|Write doc for/);
  const { usage, waiting } = await scene.state();
  assert.deepEqual([usage.retries, waiting.panel.confidence.level], [0, "high"]);
});

scenario("steer resumes a failed run with its text, which outlasts a crash", async (scene) => {
  given(scene, "if [ $reason = steer ]; then good; else wrong; fi", { limits: { repairs: 0 } });
  await scene.exits(1, ["run", "a goal"]);
  await scene.start(["steer", "use level one"], { env: { GATEHOUSE_FAILPOINT: "turn" } }).done;
  await scene.exits(3, ["resume"]);
  assert.deepEqual(turns(scene), ["doc start -", "doc steer doc-1"]);
  assert.match(promptOf(scene, "doc", 3), /use level one/);
});

scenario("an agent that was stopped is not told that it was cut off", async (scene) => {
  given(scene, "[ $turn = 1 ] && hang; good", { phases: [documentStep("doc")] });
  const { done } = scene.start(["run", "a goal"]);
  await until(() => scene.exists("hanging", scene.out));
  await scene.exits(0, ["stop"]);
  await done;
  await scene.exits(3, ["resume"]);
  assert.doesNotMatch(promptOf(scene, "doc", 2), /cut off/);
});
