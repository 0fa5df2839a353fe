import assert from "node:assert/strict";
import { rmSync, statfsSync, truncateSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { givenLoopingRun } from "../support/crashes.ts";
import { onDisk } from "../support/disk.ts";
import { scenario, until } from "../support/scene.ts";
import { given, promptOf } from "../support/scripted.ts";

const START = ["run", "--skip-all", "a goal"];
const MERGE = ["approve", "--merge"];
const WORK = "good; seq 4000 > new.c; rm README.md; seq 9 > README.md";

function assertLanded(scene) {
  scene.git("fsck", "--strict");
  assert.deepEqual([scene.git("status", "--porcelain"), scene.read("README.md").length], ["", 18]);
  assert.equal(scene.git("show", "main:new.c").split("\n").length, 4000);
}

onDisk("what Delivery has reported is on disk: the branch, its objects and the person's files", async (scene, disk) => {
  given(scene, WORK);
  await scene.exits(3, START);
  disk.sync();
  await scene.exits(0, MERGE);
  await disk.cutPower();
  const { status, run_dir } = await scene.state();
  assert.deepEqual([status, scene.read("artifacts/doc.md", run_dir)], ["delivered", scene.read("doc.md")]);
  assertLanded(scene);
});

onDisk(
  "files that a power cut empties at a checkpoint are restored, and a real edit beside them is not",
  async (scene, disk) => {
    given(scene, WORK);
    disk.sync();
    await scene.exits(3, START);
    await disk.cutPower();
    const { worktree_path } = await scene.state();
    assert.equal(scene.read("new.c", worktree_path), "");
    scene.write({ "emptied.txt": "" }, worktree_path);
    rmSync(join(worktree_path, "gatehouse.yaml"));
    assert.match((await scene.exits(3, MERGE)).stdout, /restored from git: .*new\.c[^]*files have changed/);
    await scene.exits(0, MERGE);
    assertLanded(scene);
    assert.deepEqual([scene.exists("emptied.txt"), scene.exists("gatehouse.yaml")], [true, false]);
  },
);

onDisk("a file that a power cut empties in the middle of a turn is written again", async (scene, disk) => {
  given(scene, `${WORK}; [ $turn = 1 ] || exit 0; sync doc.md; hang`);
  scene.allow("sync");
  disk.sync();
  scene.start(START);
  await until(() => scene.exists("hanging", scene.out));
  await disk.cutPower();
  await scene.exits(3, ["resume"]);
  assert.match(promptOf(scene, "doc", 2), /new\.c: is empty/);
  await scene.exits(0, MERGE);
  assertLanded(scene);
});

onDisk("after a power cut, git works again for an agent in a checkout of its own", async (scene, disk) => {
  const phases = [{ id: "all", parallel: true, steps: [{ id: "a", prompt: "Copy it.", artifacts: ["copy.md"] }] }];
  given(scene, "[ $turn = 1 ] && hang; git status && git show HEAD:README.md > copy.md", { phases });
  disk.sync();
  scene.start(START);
  await until(() => scene.exists("hanging", scene.out));
  await disk.cutPower();
  await scene.exits(3, ["resume"]);
  const { worktree_path, usage } = await scene.state();
  assert.deepEqual([scene.read("copy.md", worktree_path), usage.turns], [scene.read("README.md"), 2]);
});

onDisk("a full disk while landing leaves no half-written checkout that cannot be finished", async (scene, disk) => {
  scene.env.GATEHOUSE_HOME = join(disk.mount, "../home");
  given(scene, `${WORK}; seq 90000 > a.txt; seq 2 90000 > b.txt`);
  await scene.exits(3, START);
  disk.sync();
  const { bavail, bsize } = statfsSync(disk.mount);
  writeFileSync(join(disk.mount, "fill"), Buffer.alloc(bavail * bsize - 300_000, 1));
  const { code, output } = await scene.start(MERGE).done;
  assert.notEqual(code, 0);
  assert.doesNotMatch(output, /uncommitted work/);
  if (code === 3) assert.equal(scene.git("status", "--porcelain"), "");
  rmSync(join(disk.mount, "fill"));
  await scene.exits(0, code === 3 ? MERGE : ["resume"]);
  assertLanded(scene);
});

scenario(
  "a landing that was cut short is finished, and what the person wrote meanwhile is not overwritten",
  async (scene) => {
    given(scene, WORK);
    await scene.exits(3, START);
    await scene.start(MERGE, { env: { GATEHOUSE_FAILPOINT: "delivery:2" } }).done;
    scene.write({ "new.c": "1\n2\n", "README.md": "", "doc.md": "mine" });
    await scene.exits(2, ["abort"]);
    assert.match((await scene.exits(3, ["resume"])).stdout, /overwrite uncommitted work in your checkout: doc\.md\./);
    assert.equal(scene.git("status", "--porcelain"), "?? doc.md");
    rmSync(join(scene.repo, "doc.md"));
    await scene.exits(0, MERGE);
    assertLanded(scene);
  },
);

scenario("resume --restore fixes a worktree whose records in the repository were emptied", async (scene) => {
  given(scene, WORK);
  await scene.exits(3, START);
  const { run_id } = await scene.state();
  for (const name of ["HEAD", "commondir", "gitdir", "index"]) {
    truncateSync(join(scene.repo, ".git/worktrees", run_id, name));
  }
  await scene.exits(1, ["resume"]);
  await scene.exits(3, ["resume", "--restore"]);
  await scene.exits(0, MERGE);
  assertLanded(scene);
});

for (const [what, lost, expected] of [["damaged", "each/.git/HEAD", 0], ["gone", "each", 1]]) {
  scenario(`items that begin together fix their step's checkout once, when it is ${what}`, async (scene) => {
    scene.commit(Object.fromEntries([..."abcde"].map((name) => [`in/${name}.txt`, name])));
    const each = { id: "each", prompt: "Do it.", for_each: "in/*", parallel: true, artifacts: ["{{item_stem}}.md"] };
    const limit = (parallel) =>
      given(scene, 'good "$GATEHOUSE_ITEM_STEM.md"', {
        phases: [{ id: "all", parallel: true, steps: [each] }],
        workspace: { setup: 'basename "$PWD" >> "$OUT/set-up"' },
        limits: { parallel },
      });
    limit(1);
    await scene.start(START, { env: { GATEHOUSE_FAILPOINT: "step" } }).done;
    const folder = dirname((await scene.state()).worktree_path);
    rmSync(join(folder, lost), { recursive: true });
    rmSync(join(scene.out, "set-up"));
    limit(4);
    await scene.exits(3, ["resume"]);
    const setUps = scene.read("set-up", scene.out).split("\n").filter((name) => name === "each");
    assert.equal(setUps.length, expected);
    assert.ok([..."abcde"].every((name) => scene.exists(`${name}.md`, join(folder, basename(folder)))));
  });
}

scenario("locks that a power cut has left on a run's refs stop neither the run nor its delivery", async (scene) => {
  givenLoopingRun(scene);
  const leaveLock = (ref, text = "") => scene.write({ [`.git/${ref}.lock`]: text });
  await scene.start(START, { env: { GATEHOUSE_FAILPOINT: "step" } }).done;
  const { run_id, run_dir, branch, worktree_path } = await scene.state();
  rmSync(worktree_path, { recursive: true });
  leaveLock(`refs/heads/${branch}`);
  leaveLock(`refs/gatehouse/${run_id}/conflict-1`);
  assert.match((await scene.exits(3, ["resume", "--restore"])).stdout, /kept as refs\/gatehouse\/.*\/conflict-1/);

  await scene.start(["approve", "--branch", "topic"], { env: { GATEHOUSE_FAILPOINT: "delivery" } }).done;
  const { state } = JSON.parse(scene.read("state.json", run_dir));
  leaveLock("refs/heads/topic", state.delivery.commit + "\n");
  await scene.exits(0, ["resume"]);
  assert.equal(scene.git("show", "topic:list.txt"), "start\na\nb");
});
