import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { appendFileSync, mkdirSync, readdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { identify } from "../../lib/system/processes.ts";
import { BINARY, needs, scenario, which } from "../support/scene.ts";
import { documentStep, given, turns } from "../support/scripted.ts";

const two = [documentStep("one"), documentStep("two")];

async function waitingRun(scene, config = {}) {
  given(scene, "good", { phases: two, ...config });
  await scene.exits(3, ["run", "a goal"]);
  return await scene.state();
}

scenario("a damaged state.json is named and left as it is, and clean removes its run when told to", async (scene) => {
  const { run_dir, run_id, worktree_path } = await waitingRun(scene);
  scene.write({ "state.json": '{"version": 1, "run_id"' }, run_dir);
  for (const command of ["status", "resume", "approve", "abort"]) {
    assert.match((await scene.exits(1, [command])).stderr, /^gatehouse: .*state\.json is damaged/);
  }
  assert.match((await scene.exits(0, ["runs"])).stderr, /is damaged/);
  await scene.exits(0, ["clean"]);
  assert.equal(scene.read("state.json", run_dir), '{"version": 1, "run_id"');
  assert.ok(scene.exists("one.md", worktree_path));

  const [commit] = /[0-9a-f]{40}/.exec((await scene.exits(0, ["clean", run_id])).stdout);
  assert.match(scene.git("show", `${commit}:one.md`), /Turn 1/);
  assert.equal(scene.git("worktree", "list").split("\n").length, 1);
});

scenario("state from a newer version is refused by name, even by clean", async (scene) => {
  const state = await waitingRun(scene);
  scene.write({ "state.json": JSON.stringify({ ...state, version: 99 }) }, state.run_dir);
  for (const args of [["status"], ["resume"], ["clean", state.run_id]]) {
    assert.match((await scene.exits(2, args)).stderr, /format version 99, from a newer Gatehouse/);
  }
});

scenario("a deleted worktree is named, and resume --restore brings the finished steps back", async (scene) => {
  const { worktree_path } = await waitingRun(scene);
  rmSync(worktree_path, { recursive: true });
  for (const command of ["approve", "resume"]) {
    assert.match((await scene.exits(1, [command])).stderr, /worktree.*is gone.*resume --restore/);
  }
  await scene.exits(3, ["resume", "--restore"]);
  assert.match(scene.read("one.md", worktree_path), /Turn 1/);
  assert.deepEqual([turns(scene).length, (await scene.state()).waiting.checkpoint], [1, 1]);
});

scenario("restoring a worktree that git has lost keeps its files, and the person's commits", async (scene) => {
  const { worktree_path, run_id } = await waitingRun(scene);
  scene.git("-C", worktree_path, "commit", "-q", "--allow-empty", "-m", "Mine");
  scene.write({ "unsaved.txt": "mine" }, worktree_path);
  rmSync(join(scene.repo, ".git/worktrees"), { recursive: true });
  const [, aside] = /damaged worktree are in (\S+)/.exec((await scene.exits(3, ["resume", "--restore"])).stdout);
  assert.equal(scene.read("unsaved.txt", aside), "mine");
  assert.match(scene.git("log", "--format=%s", `refs/gatehouse/${run_id}/restore-1`), /^Mine/);
});

scenario("a repository that was moved is named, and the run goes on once it is back", async (scene) => {
  const { run_id } = await waitingRun(scene);
  const moved = join(scene.dir, "moved");
  renameSync(scene.repo, moved);
  for (const args of [["resume", "--restore"], ["rewind", "--to", "one"]]) {
    assert.match((await scene.exits(1, [...args, "--run", run_id], { cwd: moved })).stderr, /repository.*is gone/);
  }
  renameSync(moved, scene.repo);
  assert.match((await scene.exits(3, ["approve"])).stdout, /CHECKPOINT 2/);
});

scenario("a torn last line of the journal is ignored, and spoils no later event", async (scene) => {
  const { run_dir } = await waitingRun(scene);
  const before = await scene.events();
  appendFileSync(join(run_dir, "events.jsonl"), '{"at":"2026-01-01T00:00:00Z","type":"te');
  assert.deepEqual(await scene.events(), before);
  await scene.exits(3, ["approve"]);
  assert.equal((await scene.events())[before.length].type, "status");
});

const impostors = {
  "whose pid was reused": identify(process.pid).replace(/:[^:]+/, ":1"),
  "from before a reboot": identify(process.pid).replace(/[^:]+$/, "another-boot"),
};
for (const [what, owner] of Object.entries(impostors)) {
  scenario(`the lock of an owner ${what} is taken over, and a live one's is not`, async (scene) => {
    given(scene, "good");
    await scene.start(["run", "a goal"], { env: { GATEHOUSE_FAILPOINT: "prepared" } }).done;
    const lock = join(scene.env.GATEHOUSE_HOME, "locks", `run-${(await scene.state()).run_id}`);
    symlinkSync(identify(process.pid), join(lock, "100"));
    assert.equal((await scene.state()).status, "running");
    await scene.exits(2, ["resume"]);
    symlinkSync(owner, join(lock, "101"));
    assert.equal((await scene.state()).status, "interrupted");
    await scene.exits(3, ["resume"]);
  });
}

scenario("a read-only home gives a clear error, and the run goes on once it is writable", async (scene) => {
  await waitingRun(scene, { workspace: { sandbox: "off" } });
  const home = scene.env.GATEHOUSE_HOME;
  scene.program = [which("bwrap"), "--dev-bind", "/", "/", "--ro-bind", home, home, ...BINARY];
  for (const args of [["approve"], ["run", "another"]]) {
    assert.match((await scene.exits(1, args)).stderr, /^gatehouse: .*\nThe file system is read-only\./);
  }
  assert.equal((await scene.state()).status, "waiting");
  scene.program = BINARY;
  assert.match((await scene.exits(3, ["approve"])).stdout, /CHECKPOINT 2/);
}, needs("bwrap"));

scenario("a full disk gives a clear error, and resume finishes the step once there is room", (scene) => {
  given(scene, 'good; [ $step = one ] || cat /dev/zero > "$GATEHOUSE_HOME/filler"; true', {
    phases: two,
    workspace: { sandbox: "off" },
  });
  const home = scene.env.GATEHOUSE_HOME;
  mkdirSync(home);
  // The small disk lasts as long as one sandbox does, so the whole story is one script.
  const story = `"$0" run --skip-all goal; echo "[full $?]"; "$0" resume; echo "[still full $?]"
    rm "$GATEHOUSE_HOME/filler"; "$0" resume; echo "[room $?]"; "$0" approve --merge; echo "[merged $?]"`;
  const small = ["--dev-bind", "/", "/", "--size", String(2 << 20), "--tmpfs", home];
  const { stdout, stderr } = spawnSync("bwrap", [...small, "sh", "-c", story, ...BINARY], {
    cwd: scene.repo,
    env: scene.env,
    encoding: "utf8",
  });
  assert.deepEqual(stdout.match(/^\[.* \d+\]$/gm), ["[full 1]", "[still full 1]", "[room 3]", "[merged 0]"]);
  assert.match(stdout + stderr, /The disk is full/);
  assert.doesNotMatch(stderr, /^\s+at /m);
  assert.deepEqual([turns(scene).length, readdirSync(scene.repo).filter((name) => /^(one|two)/.test(name)).length], [
    2,
    2,
  ]);
}, needs("bwrap"));
