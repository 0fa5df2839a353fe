import assert from "node:assert/strict";
import { copyFileSync, cpSync, existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { runsFolder } from "../../lib/system/home.ts";
import { givenCalculator } from "../support/calculator.ts";
import { ROOT, scenario } from "../support/scene.ts";
import { turns } from "../support/scripted.ts";
import { STORED_RUNS } from "../support/stored_runs.ts";

const DOCUMENTED =
  `run_id goal mode run_dir worktree_path branch current_phase skip_all gap_score checkpoints failure usage
  last_commit sandboxed created_at updated_at`.split(/\s+/);

/** The first recording, of a Full run that was killed in the middle of hardening, stands in the format's own folder. */
const HARDENING = { given: givenCalculator, turns: ["harden harden build-1"], delivers: "calc.sh\nopen.sh" };

/** Lays a recorded run out in the scene as format 1 has it on disk, and returns its stored state. */
function restore(scene, fixture) {
  const stored = (name) => readFileSync(join(fixture, "run", name), "utf8");
  const recorded = JSON.parse(stored("state.json"));
  const keyOf = (gitDir) => basename(runsFolder(gitDir));
  const key = basename(dirname(recorded.run_dir));
  assert.equal(keyOf(recorded.repository.git_dir), key, "runs would be looked for in another folder");
  const moved = (name) =>
    stored(name).replaceAll("/srv/", `${scene.dir}/`).replaceAll(key, keyOf(`${scene.repo}/.git`));

  const state = JSON.parse(moved("state.json"));
  cpSync(join(fixture, "run"), state.run_dir, { recursive: true });
  scene.write({ "state.json": moved("state.json"), "plan.json": moved("plan.json") }, state.run_dir);
  scene.git("fetch", "-q", "--update-head-ok", join(fixture, "repository.bundle"), "+refs/*:refs/*");
  scene.git("reset", "-q", "--hard");
  scene.git("worktree", "add", "-q", state.worktree_path, state.branch);
  const gitDir = join(scene.repo, ".git/worktrees", state.run_id);
  copyFileSync(join(gitDir, "index"), join(gitDir, "gatehouse-index"));
  const uncommitted = join(fixture, "uncommitted");
  if (existsSync(uncommitted)) cpSync(uncommitted, state.worktree_path, { recursive: true });
  return state;
}

for (const [name, story] of Object.entries({ ...STORED_RUNS, ".": HARDENING })) {
  scenario(`the format-1 run "${name}" opens whole, is migrated when it advances, and is delivered`, async (scene) => {
    story.given(scene);
    const stored = restore(scene, join(ROOT, "fixtures/format-1", name));
    const file = scene.read("state.json", stored.run_dir);

    const opened = await scene.state();
    for (const key of DOCUMENTED) assert.deepEqual(opened[key], stored[key], key);
    assert.equal(opened.status, stored.status.replace("running", "interrupted"));
    assert.deepEqual(
      opened.waiting,
      stored.waiting && { ...stored.waiting, panel: { ...stored.waiting.panel, flags: [], gates: [] } },
    );
    assert.match((await scene.exits(0, ["logs"])).stdout, /pipeline on main/);
    assert.equal(scene.read("state.json", stored.run_dir), file, "reading changed it");

    for (let state = opened; state.status !== "delivered"; state = await scene.state()) {
      const { code, output } = await scene.start(state.waiting ? ["approve", "--merge"] : ["resume"]).done;
      assert.ok(code === 0 || (code === 3 && !state.waiting?.delivery), output);
    }
    assert.deepEqual(turns(scene), story.turns);
    assert.equal(scene.git("show", "--name-only", "--format=", "main"), story.delivers);
    assert.equal(scene.read("state.format-1.json", stored.run_dir), file);
    const [migrated, shown] = [JSON.parse(scene.read("state.json", stored.run_dir)), await scene.state()];
    for (const key of [...DOCUMENTED, "version", "status", "waiting", "delivery"]) {
      assert.deepEqual(migrated[key], shown[key], key);
    }
  });
}

scenario("a discarded format-1 run, which has no plan, is still listed", async (scene) => {
  const stored = restore(scene, join(ROOT, "fixtures/format-1/checkpoint"));
  const aborted = { ...stored, status: "aborted", waiting: null, last_commit: stored.head };
  scene.write({ "state.json": JSON.stringify(aborted), "plan.json": "" }, stored.run_dir);
  const [listed] = JSON.parse((await scene.exits(0, ["runs", "--json"])).stdout);
  assert.deepEqual([listed.status, listed.last_commit, listed.current_phase], ["aborted", stored.head, "design"]);
});

scenario("a plan that is damaged, or from a newer release, is named and nothing is changed", async (scene) => {
  const { run_dir } = restore(scene, join(ROOT, "fixtures/format-1/checkpoint"));
  const plan = JSON.parse(scene.read("plan.json", run_dir));
  scene.write({ "plan.json": JSON.stringify({ ...plan, version: 9 }) }, run_dir);
  assert.match((await scene.exits(2, ["approve"])).stderr, /plan\.json has format version 9/);
  plan.pipeline.phases[1].steps[0].kind = "unheard-of";
  scene.write({ "plan.json": JSON.stringify(plan) }, run_dir);
  assert.match(
    (await scene.exits(1, ["approve"])).stderr,
    /plan\.json cannot be read: "pipeline\.phases\.1\.steps\.0\.kind"/,
  );
  assert.equal((await scene.state()).waiting.checkpoint, 2);
});
