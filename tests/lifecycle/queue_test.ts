import assert from "node:assert/strict";
import { join } from "node:path";
import { lockFolder } from "../../lib/store/folders.ts";
import { observeStatus } from "../../lib/store/run_files.ts";
import { lockHolder } from "../../lib/system/lock.ts";
import { pidOf } from "../../lib/system/processes.ts";
import { scenario, until } from "../support/scene.ts";
import { given, reconfigure } from "../support/scripted.ts";

/** Each run notes its goal when it starts, and works until the test lets it go. */
function givenQueue(scene, runs) {
  const script = `echo "$GATEHOUSE_GOAL" >> "$OUT/started"; ls > "$OUT/saw-$GATEHOUSE_GOAL"
    until [ -e "$OUT/go-$GATEHOUSE_GOAL" ] || [ -e "$OUT/go" ]; do sleep 0.05; done
    good "$GATEHOUSE_GOAL.md"; spend 5 ',"cost_usd":0.25'`;
  const phases = [{ id: "doc", prompt: "Write.", artifacts: ["*.md"], checkpoint: false }];
  given(scene, script, { limits: { runs }, phases, workspace: { sandbox: "off" } });
}

const started = (scene) =>
  scene.exists("started", scene.out) ? scene.read("started", scene.out).trim().split("\n") : [];
const allRuns = async (scene) => JSON.parse((await scene.exits(0, ["runs", "--json"])).stdout);

async function queue(scene, goal, ...args) {
  await scene.exits(0, ["run", "--queue", ...args, goal]);
  const { run_dir: dir, run_id: id } = await scene.state("--run", goal);
  const status = () => observeStatus(dir).status;
  const reaches = (wanted) =>
    until(
      () => status() === wanted && (wanted === "running" || !lockHolder(lockFolder(dir))),
      () => `${id} to be ${wanted}, not ${status()}`,
    );
  return { dir, id, status, reaches, go: () => scene.write({ [`go-${goal}`]: "" }, scene.out) };
}

scenario("queued runs start in order, limits.runs at a time, and keep their place over a reboot", async (scene) => {
  givenQueue(scene, 2);
  const runs = [];
  for (const goal of ["a", "b", "c", "d", "e", "f"]) runs.push(await queue(scene, goal));
  const [a, b, c, d, e, f] = runs;
  await until(() => started(scene).length === 2);
  assert.deepEqual(runs.map(({ status }) => status()), ["running", "running", "queued", "queued", "queued", "queued"]);
  assert.match((await scene.exits(0, ["status", "--run", c.id])).stdout, /is queued/);

  await scene.exits(4, ["abort", "--run", f.id]);
  await scene.exits(0, ["stop", "--run", e.id]);
  process.kill(pidOf(lockHolder(lockFolder(c.dir))), "SIGKILL");
  await c.reaches("interrupted");
  assert.deepEqual([e.status(), f.status()], ["interrupted", "aborted"]);
  for (const { id } of [e, c]) await scene.exits(0, ["resume", "--detach", "--run", id]);

  for (const [index, run] of [a, b, c].entries()) {
    run.go();
    await until(() => started(scene).length === 3 + index);
    assert.equal(runs.filter(({ status }) => status() === "running").length, 2);
  }
  assert.deepEqual(started(scene).slice(2), ["c", "d", "e"]);
  for (const run of [d, e]) run.go();
  for (const run of [a, b, c, d, e]) await run.reaches("waiting");

  scene.commit({ "a.md": "Another a.\n" });
  const { stdout } = await scene.exits(0, ["runs"]);
  assert.match(stdout, /AGE +CONFIDENCE +FLAGS +SIZE +COST +MERGE +GOAL/);
  assert.match(stdout, /^a-.* high +0 +\+8 -0 +\$0\.25 +conflicts +a$/m);
  assert.match(stdout, /^b-.* clean +b$/m);
});

scenario("--after starts from the earlier run's result, and says when there will be none", async (scene) => {
  givenQueue(scene, 1);
  scene.write({ go: "" }, scene.out);
  const first = await queue(scene, "first");
  const second = await queue(scene, "second", "--after", "first");
  const third = await queue(scene, "third", "--after", second.id);
  const other = await queue(scene, "other");
  for (const run of [first, other]) await run.reaches("waiting");
  assert.equal(second.status(), "queued");

  await scene.exits(0, ["approve", "--merge", "--run", first.id]);
  await second.reaches("waiting");
  assert.match(scene.read("saw-second", scene.out), /first.md/);
  assert.equal(observeStatus(second.dir).repository.base, scene.git("rev-parse", "main"));

  await scene.exits(4, ["reject", "--run", second.id]);
  await third.reaches("failed");
  assert.match(observeStatus(third.dir).failure.message, new RegExp(`${second.id}, which was discarded`));
  assert.ok(!started(scene).includes("third"));
  await scene.exits(3, ["resume", "--run", third.id]);
  assert.match(scene.read("saw-third", scene.out), /first.md/);

  assert.match((await scene.exits(2, ["run", "--after", "second", "late"])).stderr, /never be delivered/);
  assert.match((await scene.exits(2, ["run", "--queue", "--after", "nobody", "late"])).stderr, /no run "nobody"/);
  assert.equal((await allRuns(scene)).length, 4);

  await scene.exits(0, ["approve", "--branch", "proposal", "--run", third.id]);
  const stacked = await queue(scene, "stacked", "--after", third.id);
  await stacked.reaches("waiting");
  assert.equal(observeStatus(stacked.dir).repository.base, scene.git("rev-parse", "proposal"));
});

scenario("a kill while a run joins or leaves the queue loses no run, doubles none and blocks none", async (scene) => {
  givenQueue(scene, 1);
  scene.write({ go: "" }, scene.out);
  const killed = async (args, point) =>
    assert.equal((await scene.start(args, { env: { GATEHOUSE_FAILPOINT: point } }).done).signal, "SIGKILL");
  await killed(["run", "--queue", "run0"], "any:1:before");
  // A detached engine inherits no failpoint, so each run then waits its turn in the foreground.
  for (const [index, point] of ["any:1", "any:2:before", "admitted", "prepared"].entries()) {
    await killed(["run", "--queue", `run${index + 1}`], "any:1");
    await killed(["resume", "--run", `run${index + 1}`], point);
  }
  const runs = await allRuns(scene);
  assert.deepEqual([runs.map(({ status }) => status), started(scene)], [Array(4).fill("interrupted"), []]);
  for (const { run_id } of runs.toReversed()) await scene.exits(0, ["resume", "--detach", "--run", run_id]);
  await until(() => runs.every(({ run_dir }) => observeStatus(run_dir).waiting && !lockHolder(lockFolder(run_dir))));
  assert.deepEqual(started(scene), ["run1", "run2", "run3", "run4"]);
});

scenario("a run that follows one on a branch keeps that work through a failed start and an update", async (scene) => {
  givenQueue(scene, 1);
  scene.write({ go: "" }, scene.out);
  const first = await queue(scene, "first");
  await first.reaches("waiting");
  await scene.exits(0, ["approve", "--branch", "proposal", "--run", first.id]);
  reconfigure(scene, { workspace: { sandbox: "off", setup: 'test -e "$OUT/online"' } });
  const second = await queue(scene, "second", "--after", first.id);
  await second.reaches("failed");
  scene.write({ online: "" }, scene.out);
  await scene.exits(3, ["resume", "--run", second.id]);
  assert.match(scene.read("saw-second", scene.out), /first.md/);
  await scene.start(["update", "--run", second.id]).done;
  assert.ok(scene.exists("first.md", observeStatus(second.dir).worktree_path));
});

scenario("--after takes the start of an id from this repository's runs", async (scene) => {
  scene.commit({ "gatehouse.yaml": JSON.stringify({ phases: [{ id: "note", run: "echo a > note.txt" }] }) });
  const other = join(scene.dir, "other");
  scene.git("clone", "-q", ".", other);
  await scene.exits(3, ["run", "first"], { cwd: other });
  const idOf = ({ stdout }) => JSON.parse(stdout.split("\n")[0]).run_id;
  const own = idOf(await scene.exits(3, ["run", "--json", "first"]));
  const second = idOf(await scene.exits(0, ["run", "--json", "--after", "first", "second"]));
  assert.equal((await scene.state("--run", second)).queue.after, own);
});
