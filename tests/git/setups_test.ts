import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { scenario } from "../support/scene.ts";
import { documentStep, given, reconfigure } from "../support/scripted.ts";

const START = ["run", "--skip-all", "a goal"];
const MERGE = ["approve", "--merge"];
const delivered = (scene, branch = "main") => scene.git("show", "--name-only", "--format=", branch);

scenario("a run from a subfolder of a linked worktree keeps the hooks once that worktree is removed", async (scene) => {
  given(scene, "good");
  const linked = join(scene.dir, "linked");
  scene.git("worktree", "add", "-q", "-b", "feature", linked);
  scene.write({ "sub/file": "" }, linked);
  scene.write({ ".git/hooks/pre-commit": '#!/bin/sh\ntouch "$OUT/hooked"\n' });
  await scene.exits(3, START, { cwd: join(linked, "sub") });
  scene.git("worktree", "remove", "--force", linked);
  await scene.exits(0, MERGE);
  assert.deepEqual([delivered(scene, "feature"), scene.exists("hooked", scene.out)], ["doc.md", true]);
});

scenario("in a SHA-256 repository, filters apply and a file committed against its attributes stays", async (scene) => {
  rmSync(join(scene.repo, ".git"), { recursive: true });
  scene.git("init", "-q", "-b", "main", "--object-format=sha256");
  scene.git("config", "filter.upper.clean", "tr a-z A-Z");
  scene.git("config", "filter.upper.smudge", "tr A-Z a-z");
  scene.commit({ "windows.txt": "a\r\nb\r\n" });
  scene.commit({ ".gitattributes": "*.txt text\n*.bin filter=upper\n" });
  given(scene, "good; put new.bin data");
  await scene.exits(3, START);
  await scene.exits(0, MERGE);
  assert.equal(delivered(scene), "doc.md\nnew.bin");
  assert.deepEqual([scene.git("show", "main:new.bin"), scene.read("new.bin")], ["DATA", "data"]);
});

scenario("files with odd names are shown and delivered, even where pathspecs are literal", async (scene) => {
  given(scene, `good; put ./-rf x; put ':(top)a' x; put "it's\n'" x`);
  scene.env.GIT_LITERAL_PATHSPECS = "1";
  await scene.exits(3, START);
  assert.match((await scene.exits(0, ["diff", "--stat"])).stdout, /4 files changed/);
  await scene.exits(0, MERGE);
  assert.ok(["-rf", ":(top)a", "it's\n'"].every((path) => scene.exists(path)));
});

scenario("no work in a submodule or a nested repository is passed over, in a later step either", async (scene) => {
  const library = join(scene.dir, "library");
  scene.git("clone", "-q", scene.repo, library);
  for (const path of ["added", "moved", "unhooked"]) {
    scene.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", library, path);
  }
  scene.git("update-index", "--add", "--cacheinfo", `160000,${scene.git("rev-parse", "HEAD")},undeclared`);
  scene.git("config", "--global", "status.showUntrackedFiles", "no");
  const script = `good; [ $step = a ] && exit
    put added/new x; git -C moved commit -q --allow-empty -m Mine; rm unhooked/.git; put undeclared/new x
    git clone -q ${library} nested`;
  const phases = [{ id: "both", steps: [documentStep("a"), documentStep("b")] }];
  given(scene, script, { phases, limits: { repairs: 0 }, workspace: { sandbox: "off" } });
  await scene.exits(1, START);
  const { findings } = (await scene.state()).failure;
  assert.deepEqual(findings.map(({ path }) => path).sort(), ["added", "moved", "nested", "undeclared", "unhooked"]);
});

scenario("a failed step's files outlast git gc", async (scene) => {
  // git reads a file again only if it looks new or changed.
  given(scene, "good; touch -t 202001010000 doc.md; [ $turn = 1 ] || good other.md", {
    phases: [documentStep("doc", { checks: ["test -f other.md"] })],
    limits: { repairs: 0 },
  });
  await scene.exits(1, START);
  scene.git("gc", "-q", "--prune=now");
  reconfigure(scene, { limits: {} });
  await scene.exits(3, ["resume"]);
});

scenario("the run's branch is neither moved nor deleted under a person who has it checked out", async (scene) => {
  given(scene, "good");
  await scene.exits(3, START);
  const { worktree_path, branch } = await scene.state();
  scene.git("worktree", "remove", worktree_path);
  scene.git("switch", "-q", branch);
  scene.commit({ "mine.txt": "mine" });
  assert.match((await scene.exits(2, ["resume", "--restore"])).stderr, /is checked out in/);
  await scene.exits(4, ["abort"]);
  assert.deepEqual([delivered(scene, "HEAD"), scene.git("status", "--porcelain")], ["mine.txt", ""]);
});

scenario("a rewind leaves a copied file as it was copied, even if git tracks it", async (scene) => {
  given(scene, "good", { workspace: { copy: ["README.md"] } });
  scene.write({ "README.md": "local" });
  await scene.exits(3, START);
  await scene.exits(0, ["rewind", "--to", "doc"]);
  assert.equal(scene.read("README.md", (await scene.state()).worktree_path), "local");
});
