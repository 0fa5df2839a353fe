import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { scenario, until } from "../support/scene.ts";
import { documentStep, given, panelText, promptOf, turns } from "../support/scripted.ts";

const three = ["one", "two", "three"].map((id) => documentStep(id));
const MINE = "# Scope\n\nMine.\n\n# Risks\n\n- mine\n";

scenario("a cut-off document is repaired, reviewed, and merged only on approval", async (scene) => {
  const metrics = { risks: { path: "doc.md", items_under: "Risks" } };
  given(scene, "if [ $reason = start ]; then wrong; cutoff; else good; fi", {
    phases: [documentStep("doc", { name: "Threat model", metrics })],
  });
  const before = scene.git("rev-parse", "main");
  const { stdout } = await scene.exits(3, ["run", "model the threats"]);
  assert.match(stdout, /CHECKPOINT 1 — Threat model Complete[^]*Artifacts: doc\.md[^]*Key metrics: 2 risks/);
  assert.match(stdout, /Confidence: 🟡 Medium \(cut off, salvaged, 1 repair\)/);

  await scene.exits(3, ["approve"]);
  assert.match((await scene.exits(2, ["approve"])).stderr, /approve --merge/);
  await scene.exits(2, ["skip"]);
  assert.equal(scene.git("rev-parse", "main"), before);

  await scene.exits(0, ["approve", "--merge"]);
  const state = await scene.state();
  assert.equal(scene.git("log", "--format=%an %s", `${before}..main`), "Tester model the threats");
  assert.equal(scene.read("doc.md"), scene.read("artifacts/doc.md", state.run_dir));
  assert.deepEqual([state.status, state.checkpoints[1].status, state.checkpoints[2].status], [
    "delivered",
    "approved",
    "approved",
  ]);
  assert.equal(scene.git("branch", "--format=%(refname:short)"), "main");
  assert.equal(scene.git("worktree", "list").split("\n").length, 1);
});

scenario("Modify revises in the step's session, and neither it nor resume passes the checkpoint", async (scene) => {
  given(scene, "good", { phases: three });
  await scene.exits(3, ["run", "a goal"]);
  await scene.exits(3, ["modify", "- use one table"]);
  await scene.exits(3, ["resume"]);
  assert.deepEqual(turns(scene), ["one start -", "one modify one-1"]);
  assert.match(promptOf(scene, "one", 2), /- use one table/);
  assert.equal((await scene.state()).waiting.checkpoint, 1);
  assert.match((await scene.exits(0, ["diff", "--since"])).stdout, /-Turn 1 of one\.\n\+Turn 2 of one\./);

  await scene.exits(3, ["approve"]);
  const { status, history } = (await scene.state()).checkpoints[1];
  assert.deepEqual([status, history[0].status, history[0].feedback], ["approved", "modified", "- use one table"]);
});

scenario("a Modify that is cut off before it changes anything is retried with its feedback", async (scene) => {
  given(scene, "case $turn in 2 | 3) cutoff ;; *) good ;; esac");
  await scene.exits(3, ["run", "a goal"]);
  await scene.exits(1, ["modify", "shorter please"]);
  await scene.exits(3, ["resume"]);
  for (const turn of [2, 3, 4]) assert.match(promptOf(scene, "doc", turn), /shorter please/);
  assert.equal((await scene.state()).waiting.checkpoint, 1);
});

scenario("feedback that changes nothing is said to, with Low confidence", async (scene) => {
  given(scene, "[ $reason = modify ] || good");
  await scene.exits(3, ["run", "a goal"]);
  assert.match(
    (await scene.exits(3, ["modify", "more"])).stdout,
    /🔴 Low \(the feedback changed nothing[^]*Nothing changed/,
  );
  assert.doesNotMatch((await scene.exits(3, ["approve"])).stdout, /changed nothing/);
});

scenario("Modify --step gives one step a turn, and runs the commands after it again", async (scene) => {
  const steps = [documentStep("a"), documentStep("b"), { id: "copy", run: "cp a.md copy.md" }];
  given(scene, "good", { phases: [{ id: "all", steps }] });
  await scene.exits(3, ["run", "a goal"]);
  assert.match((await scene.exits(2, ["modify", "--step", "copy", "x"])).stderr, /choose a, b/);
  await scene.exits(2, ["modify", " "]);
  await scene.exits(3, ["modify", "--step", "a", "again"]);
  assert.deepEqual(turns(scene), ["a start -", "b start -", "a modify a-1"]);
  assert.match(scene.read("copy.md", (await scene.state()).worktree_path), /Turn 2 of a/);
});

scenario("Modify in a phase without an agent goes back, and what follows runs without pausing", async (scene) => {
  given(scene, "good", { phases: [documentStep("doc"), { id: "copy", run: "cp doc.md copy.md" }] });
  await scene.exits(3, ["run", "a goal"]);
  await scene.exits(3, ["approve"]);
  await scene.exits(3, ["approve"]);
  await scene.exits(3, ["modify", "again"]);
  assert.deepEqual((await scene.state()).waiting.delivery, true);
  await scene.exits(0, ["approve", "--merge"]);
  assert.match(scene.read("copy.md"), /Turn 2 of doc/);
});

scenario("Skip remaining pauses no more until Delivery, and contracts still apply", async (scene) => {
  given(scene, 'if [ "$step $reason" = "two start" ]; then wrong; else good; fi', { phases: three });
  await scene.exits(3, ["run", "a goal"]);
  await scene.exits(3, ["skip"]);
  const { skip_all, waiting, checkpoints } = await scene.state();
  assert.deepEqual([skip_all, waiting.checkpoint, waiting.choices], [true, 4, ["approve", "modify", "reject"]]);
  assert.deepEqual(Object.values(checkpoints).map(({ status }) => status), ["skipped", "skipped", "skipped"]);
  assert.ok(turns(scene).includes("two repair two-1"));
});

scenario("Abort leaves only state.json, and names a commit that holds the work", async (scene) => {
  given(scene, "good");
  await scene.exits(3, ["run", "a goal"]);
  await scene.exits(2, ["reject"]);
  const { stdout } = await scene.exits(4, ["abort"]);
  const state = await scene.state();
  assert.deepEqual([state.status, state.checkpoints[1].status], ["aborted", "aborted"]);
  assert.deepEqual(readdirSync(state.run_dir), ["state.json"]);
  assert.ok(stdout.includes(state.last_commit) && !scene.exists(".", state.worktree_path));
  assert.match(scene.git("show", `${state.last_commit}:doc.md`), /Turn 1/);
  assert.equal(scene.git("for-each-ref", "--format=%(refname)"), "refs/heads/main");
  await scene.exits(2, ["approve"]);
});

scenario("Reject at Delivery merges nothing, even with a broken configuration", async (scene) => {
  given(scene, "good");
  await scene.exits(3, ["run", "--skip-all", "a goal"]);
  scene.write({ "gatehouse.yaml": "agents: [" });
  await scene.exits(2, ["approve", "--merge"]);
  await scene.exits(4, ["reject"]);
  assert.equal((await scene.state()).status, "rejected");
  assert.ok(!scene.exists("doc.md"));
});

scenario("an approval holds for what was shown: edits are validated and presented again", async (scene) => {
  given(scene, "good", { phases: three });
  await scene.exits(3, ["run", "a goal"]);
  const { worktree_path, branch } = await scene.state();

  scene.write({ "one.md": "# Scope\n\nOnly this.\n" }, worktree_path);
  for (const _ of [1, 2]) assert.match((await scene.exits(3, ["approve"])).stdout, /CHECKPOINT 1[^]*heading-missing/);
  assert.match(scene.git("show", `${branch}:one.md`), /Turn 1/);

  scene.write({ "one.md": MINE }, worktree_path);
  await scene.exits(3, ["approve"]);
  const again = await scene.state();
  assert.deepEqual([again.waiting.checkpoint, again.checkpoints], [1, {}]);
  assert.match(panelText(again), /edited/);

  await scene.exits(3, ["skip"]);
  await scene.exits(0, ["approve", "--merge"]);
  assert.equal(scene.read("one.md"), MINE);
});

scenario("of several decisions on one presentation the first wins, and none is queued", async (scene) => {
  given(scene, '[ $step = one ] || until [ -f "$OUT/go" ]; do sleep 0.02; done; good', { phases: three });
  await scene.exits(3, ["run", "a goal"]);
  const codes = [];
  const all = [1, 2, 3, 4].map(() => scene.start(["approve"]).done.then(({ code }) => codes.push(code)));
  await until(() => codes.length === 3);
  scene.write({ go: "" }, scene.out);
  await Promise.all(all);
  assert.deepEqual(codes, [2, 2, 2, 3]);
  assert.match((await scene.exits(2, ["approve", "--checkpoint", "1"])).stderr, /waits at checkpoint 2/);
  await scene.exits(2, ["approve", "--checkpoint", "3"]);
  assert.deepEqual(Object.keys((await scene.state()).checkpoints), ["1"]);
});

scenario("input decides nothing without a terminal, and neither does a process of a run", async (scene) => {
  given(scene, "good");
  await scene.exits(3, ["run", "--plain", "a goal"], { input: "1\n1\ny\n" });
  for (const args of [["approve"], ["skip"], ["abort"], ["modify", "x"], ["rewind", "--to", "doc"]]) {
    assert.match((await scene.exits(2, args, { env: { GATEHOUSE_RUN: "any" } })).stderr, /GATEHOUSE_RUN/);
  }
  assert.deepEqual((await scene.state()).checkpoints, {});
});

scenario("a run keeps its pipeline, and its settings too while the file is on another branch", async (scene) => {
  scene.git("branch", "bare");
  given(scene, "good", { phases: three });
  await scene.exits(3, ["run", "a goal"]);
  scene.git("switch", "-q", "bare");
  assert.match((await scene.exits(3, ["approve"])).stdout, /gatehouse\.yaml is gone[^]*CHECKPOINT 2 — two/);
});

scenario("rewind keeps the abandoned work under a ref, and drops the later approvals", async (scene) => {
  given(scene, "good", { phases: three });
  await scene.exits(3, ["run", "a goal"]);
  assert.match((await scene.exits(2, ["rewind", "--to", "three"])).stderr, /has not reached/);
  await scene.exits(3, ["approve"]);
  await scene.exits(3, ["skip"]);
  const { worktree_path } = await scene.state();
  scene.write({ "unsaved.txt": "mine" }, worktree_path);
  assert.match((await scene.exits(2, ["rewind", "--to", "tow"])).stderr, /did you mean "two"/);

  const [ref] = /refs\/gatehouse\/\S+/.exec((await scene.exits(0, ["rewind", "--to", "two"])).stdout);
  assert.equal(scene.git("show", `${ref}:unsaved.txt`), "mine");
  assert.match(scene.git("show", `${ref}:three.md`), /Turn 1/);
  assert.deepEqual(readdirSync(worktree_path).filter((name) => !/^(\.git|README|gatehouse)/.test(name)), ["one.md"]);

  await scene.exits(3, ["resume"]);
  const state = await scene.state();
  assert.deepEqual([state.waiting.checkpoint, state.skip_all, Object.keys(state.checkpoints)], [2, false, ["1"]]);
  assert.equal(turns(scene).at(-1), "two start -");
  assert.match(scene.read("two.md", worktree_path), /Turn 2/);
});
