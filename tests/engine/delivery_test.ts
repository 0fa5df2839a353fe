import assert from "node:assert/strict";
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { scenario } from "../support/scene.ts";
import { documentStep, given, panelText, turns } from "../support/scripted.ts";

const MERGE = ["approve", "--merge"];

async function atDelivery(scene, script = "good", config = {}) {
  given(scene, script, config);
  await scene.exits(3, ["run", "--skip-all", "a goal"]);
  return await scene.state();
}

/** Approves, and expects that nothing changes and the cause is named. */
async function isRefused(scene, cause) {
  const look = () => [scene.git("rev-parse", "main"), scene.git("status", "--porcelain"), scene.git("stash", "list")];
  const before = look();
  await scene.exits(3, MERGE);
  const state = await scene.state();
  assert.match(panelText(state), cause);
  assert.deepEqual(look(), before);
  assert.match(scene.read("doc.md", state.worktree_path), /Turn 1/);
}

scenario("unrelated staged and unstaged work stays as it was, outside the commit", async (scene) => {
  await atDelivery(scene, "good; put .gatehouse/note.md private");
  scene.write({ "staged.txt": "mine", "README.md": "edited" });
  scene.git("add", "staged.txt");
  await scene.exits(0, MERGE);
  assert.equal(scene.git("show", "--name-only", "--format=", "main"), "doc.md");
  assert.equal(scene.git("status", "--porcelain"), " M README.md\nA  staged.txt");
});

scenario("an untracked or ignored file in the way is never overwritten", async (scene) => {
  await atDelivery(scene);
  scene.write({ "doc.md": "mine" });
  await isRefused(scene, /overwrite uncommitted work in your checkout: doc\.md/);
  assert.equal(scene.read("doc.md"), "mine");
  rmSync(join(scene.repo, "doc.md"));
  await scene.exits(0, MERGE);
  assert.match(scene.read("doc.md"), /Turn 1/);
});

scenario("a file that only the person's checkout ignores is not overwritten either", async (scene) => {
  await atDelivery(scene);
  scene.write({ "doc.md": "mine", ".gitignore": "doc.md\n" });
  await isRefused(scene, /doc\.md/);
  assert.equal(scene.read("doc.md"), "mine");
});

scenario("a failing hook stops the merge, runs for no step, and is the person's and not the agent's", async (scene) => {
  scene.commit({
    "hooks/pre-commit": '#!/bin/sh\necho ran >> "$OUT/hook"; test -f "$OUT/pass" || { echo lint says no; exit 1; }\n',
  });
  scene.git("config", "core.hooksPath", "hooks");
  scene.write({ pass: "" }, scene.out);
  await atDelivery(scene, `good; put hooks/pre-commit '#!/bin/sh\\nexit 0\\n'`);
  rmSync(join(scene.out, "pass"));
  assert.equal(scene.read("hook", scene.out), "ran\n");
  await isRefused(scene, /lint says no/);
  assert.match((await scene.exits(0, ["logs"])).stdout, /Nothing was merged. git commit was refused/);
  scene.write({ pass: "" }, scene.out);
  await scene.exits(0, MERGE);
});

scenario("broken signing stops the merge and no step", async (scene) => {
  given(scene, "good");
  scene.git("config", "commit.gpgSign", "true");
  scene.git("config", "gpg.program", "false");
  await scene.exits(3, ["run", "--skip-all", "a goal"]);
  await isRefused(scene, /failed to sign/);
  scene.git("config", "commit.gpgSign", "false");
  await scene.exits(0, MERGE);
});

scenario("when the branch has moved, the merged result is checked and presented again", async (scene) => {
  await atDelivery(scene, "good", { phases: [documentStep("doc", { checks: ["test ! -f theirs.txt"] })] });
  scene.commit({ "theirs.txt": "theirs" }, "Theirs");
  await isRefused(scene, /main has moved[^]*`test ! -f theirs\.txt` exited with 1/);
  assert.equal((await scene.state()).waiting.panel.confidence.level, "low");
  await scene.exits(0, MERGE);
  assert.equal(scene.git("log", "-2", "--format=%s"), "a goal\nTheirs");
  assert.ok(scene.exists("theirs.txt") && scene.exists("doc.md"));
});

scenario("a conflict is named, and can be resolved in the run's worktree", async (scene) => {
  const { worktree_path } = await atDelivery(scene, "good; echo agent > README.md");
  scene.commit({ "README.md": "person\n", "theirs.txt": "theirs" }, "Theirs");
  await isRefused(scene, /conflicts with main in README\.md/);

  assert.throws(() => scene.git("-C", worktree_path, "merge", "main"));
  assert.match((await scene.exits(2, MERGE)).stderr, /merge or rebase is unfinished/);
  scene.write({ "README.md": "both\n" }, worktree_path);
  scene.git("-C", worktree_path, "commit", "-qam", "Resolve");
  await scene.exits(3, MERGE);
  await scene.exits(0, MERGE);
  assert.equal(scene.git("log", "-2", "--format=%s"), "a goal\nTheirs");
  assert.deepEqual([scene.read("README.md"), scene.read("theirs.txt")], ["both\n", "theirs"]);
});

scenario("a person who switched branch stays there, and the work lands on the one it started from", async (scene) => {
  await atDelivery(scene);
  scene.git("switch", "-qc", "other");
  scene.write({ "doc.md": "mine" });
  await scene.exits(0, MERGE);
  assert.deepEqual([scene.git("branch", "--show-current"), scene.read("doc.md")], ["other", "mine"]);
  assert.match(scene.git("show", "main:doc.md"), /Turn 1/);
});

scenario("a target branch that was deleted is named, and the run waits", async (scene) => {
  await atDelivery(scene);
  scene.git("branch", "-m", "renamed");
  assert.match((await scene.exits(3, MERGE)).stdout, /The branch main is gone/);
});

scenario("ignored artifacts are copied to the checkout, overwriting nothing, and not committed", async (scene) => {
  scene.commit({ ".gitignore": "notes/\n" });
  const phases = [documentStep("doc", { artifacts: ["notes/a.md", "notes/b.md"] })];
  const { run_dir } = await atDelivery(scene, "good notes/a.md; good notes/b.md", { phases });
  const before = scene.git("rev-parse", "main");
  scene.write({ "notes/b.md": "mine" });
  assert.match((await scene.exits(0, MERGE)).stdout, /notes\/b\.md was not copied/);
  assert.deepEqual([scene.git("rev-parse", "main"), scene.read("notes/b.md")], [before, "mine"]);
  assert.match(scene.read("notes/a.md") + scene.read("artifacts/notes/b.md", run_dir), /Turn 1[^]*Turn 1/);
});

scenario("set-up and copied files are there before the first turn, and are never committed", async (scene) => {
  scene.write({ ".env": "TOKEN=1" });
  const workspace = { setup: "cp .env installed", copy: [".env"] };
  await atDelivery(scene, "cmp .env installed && good; echo changed >> .env", { workspace });
  await scene.exits(0, MERGE);
  assert.equal(scene.git("show", "--name-only", "--format=", "main"), "doc.md");
  assert.equal(scene.read(".env"), "TOKEN=1");
});

scenario("a failing set-up stops the run before any turn, and resume takes up a committed fix", async (scene) => {
  given(scene, "good", { workspace: { setup: "cat needed.txt" } });
  assert.match((await scene.exits(1, ["run", "a goal"])).stdout, /workspace\.setup[^]*needed\.txt: No such file/);
  assert.deepEqual(turns(scene), []);
  scene.commit({ "needed.txt": "here" });
  await scene.exits(3, ["resume"]);
});

scenario("submodules are checked out, and a change inside one is a finding", async (scene) => {
  const library = join(scene.dir, "library");
  scene.git("clone", "-q", scene.repo, library);
  scene.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", library, "vendor");
  const script = 'good; if [ $reason = start ]; then cp vendor/README.md "$OUT"; echo x >> vendor/README.md; ' +
    'else cp "$OUT/README.md" vendor; fi';
  await atDelivery(scene, script);
  assert.match(scene.read("prompt-doc-2", scene.out), /vendor: is a submodule/);
  await scene.exits(0, MERGE);
  assert.equal(scene.git("show", "--name-only", "--format=", "main"), "doc.md");
});

scenario("a submodule that the person never fetched, and that cannot be, stays empty", async (scene) => {
  scene.git("update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},theme`);
  mkdirSync(join(scene.repo, "theme"));
  scene.commit({ ".gitmodules": `[submodule "theme"]\npath = theme\nurl = ${scene.out}/absent.git\n` });
  given(scene, "good");
  assert.match((await scene.exits(3, ["run", "--skip-all", "a goal"])).output, /theme could not be fetched/);
  await scene.exits(0, MERGE);
  assert.equal(scene.git("show", "--name-only", "--format=", "main"), "doc.md");
});

scenario("runs that deliver to one branch at the same time all land, each once (slow)", async (scene) => {
  given(scene, 'good "out/$GATEHOUSE_GOAL.md"', { phases: [documentStep("doc", { artifacts: ["out/*.md"] })] });
  const goals = ["a", "b", "c", "d", "e"];
  await Promise.all(goals.map(async (goal) => {
    const { stdout } = await scene.exits(3, ["run", "--json", "--skip-all", goal]);
    const args = [...MERGE, "--run", JSON.parse(stdout.split("\n")[0]).run_id];
    for (let result; (result = await scene.start(args).done).code !== 0;) {
      assert.match(result.output, /main has moved/);
    }
  }));
  assert.deepEqual(scene.git("log", "-5", "--format=%s").split("\n").sort(), goals);
  assert.deepEqual([scene.git("status", "--porcelain"), scene.git("ls-files", "out").split("\n").length], ["", 5]);
});

scenario("a merge that the person undoes in the run's worktree reverts nothing of theirs", async (scene) => {
  const { worktree_path, head } = await atDelivery(scene);
  scene.commit({ "theirs.txt": "theirs" }, "Theirs");
  scene.git("-C", worktree_path, "merge", "-q", "--no-edit", "main");
  await scene.exits(3, MERGE);
  scene.git("-C", worktree_path, "reset", "-q", "--hard", head);
  await scene.exits(3, MERGE);
  await isRefused(scene, /main has moved/);
  await scene.exits(0, MERGE);
  assert.equal(scene.git("show", "--name-only", "--format=", "main"), "doc.md");
});

scenario("an edit after an approval that was cut short is presented, and not thrown away", async (scene) => {
  const { worktree_path } = await atDelivery(scene);
  await scene.start(MERGE, { env: { GATEHOUSE_FAILPOINT: "decision" } }).done;
  scene.write({ "mine.txt": "mine" }, worktree_path);
  assert.match((await scene.exits(3, ["resume"])).stdout, /Delivery[^]*files were edited/);
  await scene.exits(0, MERGE);
  assert.equal(scene.read("mine.txt"), "mine");
});
