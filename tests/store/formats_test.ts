import assert from "node:assert/strict";
import { copyFileSync, cpSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { runsFolder } from "../../lib/store/home.ts";
import { calculatorScript } from "../support/calculator.ts";
import { ROOT, scenario } from "../support/scene.ts";
import { agent, turns } from "../support/scripted.ts";

/** Lays the recorded run out in the scene as format 1 has it on disk, and returns its stored state. */
function restoreFormat1(scene) {
  const fixture = join(ROOT, "fixtures/format-1");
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
  scene.git("fetch", "-q", "--update-head-ok", join(fixture, "repository.bundle"), "+refs/heads/*:refs/heads/*");
  scene.git("reset", "-q", "--hard");
  scene.git("worktree", "add", "-q", state.worktree_path, state.branch);
  const gitDir = join(scene.repo, ".git/worktrees", state.run_id);
  copyFileSync(join(gitDir, "index"), join(gitDir, "gatehouse-index"));
  return state;
}

scenario("a run stored in format 1 opens whole, resumes and is delivered", async (scene) => {
  const stored = restoreFormat1(scene);
  scene.write({ "calc-right": "echo $(($1 + $2))\n" }, scene.out);
  agent(scene, calculatorScript());

  const opened = await scene.state();
  assert.deepEqual([opened.status, opened.current_phase, opened.gap_score], ["interrupted", "harden", 25]);
  for (const key of Object.keys(stored).filter((key) => !["version", "status", "phases"].includes(key))) {
    assert.deepEqual(opened[key], stored[key], key);
  }
  assert.match((await scene.exits(0, ["logs"])).stdout, /checkpoint 1 sent back with feedback: name the errors/);

  await scene.exits(3, ["resume"]);
  assert.deepEqual(turns(scene), ["harden harden build-1"]);
  assert.equal((await scene.state()).gap_score, 0);
  await scene.exits(0, ["approve", "--merge"]);
  assert.equal(scene.read("calc.sh"), "echo $(($1 + $2))\n");
});
