import assert from "node:assert/strict";
import { join } from "node:path";
import { UsageError } from "../../lib/errors.ts";
import { findChange } from "../../lib/git/reviewed.ts";
import { scenario } from "../support/scene.ts";

const find = (root, options = {}) => findChange({ root, git_dir: join(root, ".git") }, { copied: [], ...options });

scenario("a change that cannot be reviewed is refused with its cause", async (scene) => {
  const refused = (pattern, options, root = scene.repo) =>
    assert.rejects(find(root, options), (error) => error instanceof UsageError && pattern.test(error.message));
  await refused(/nothing to review/);
  await refused(/no branch or commit "nope"/, { name: "nope" });
  await refused(/--base: there is no/, { against: "--all" });
  scene.git("switch", "-q", "--orphan", "apart");
  scene.commit({ "README.md": "Another.\n" });
  await refused(/no history in common/);
  scene.git("switch", "-q", "-c", "work", "main");
  scene.commit({ "README.md": "Work.\n" });
  scene.git("switch", "-q", "main");
  scene.commit({ "README.md": "Main.\n" });
  scene.git("clone", "-q", "--depth=1", "--no-single-branch", `file://${scene.repo}`, join(scene.out, "shallow"));
  await refused(/shallow.*git fetch --unshallow/, { name: "work" }, join(scene.out, "shallow"));
  assert.throws(() => scene.git("merge", "work"));
  await refused(/merge or rebase is in progress/);
});

scenario(
  "a change starts at the latest copy of main, and its fixes go to a branch that has its commits",
  async (scene) => {
    scene.git("switch", "-q", "-c", "work");
    scene.commit({ merged: "x\n" });
    scene.git("update-ref", "refs/remotes/origin/main", "HEAD");
    scene.commit({ own: "x\n" });
    scene.git("update-ref", "refs/remotes/origin/work", "HEAD");
    const target = async (name) => (({ branch, review }) => [branch, review.is_new])(await find(scene.repo, { name }));
    assert.deepEqual(await target("origin/work"), ["work", false]);
    scene.commit({ more: "x\n" });
    assert.deepEqual(await target("origin/work"), [
      `review/${scene.git("rev-parse", "origin/work").slice(0, 7)}`,
      true,
    ]);

    scene.write({ ".env": "KEY=1\n", "new": "x\n", "nested/file": "x\n" });
    scene.git("init", "-q", "nested");
    const { base, review } = await find(scene.repo, { copied: [".env"] });
    assert.equal(scene.git("diff", "--name-only", base, review.given), "more\nnew\nown");
  },
);

scenario("the main branch of a contributor's fork hides nothing from a review", async (scene) => {
  const main = scene.git("rev-parse", "main");
  scene.git("switch", "-q", "-c", "work");
  scene.commit({ hidden: "x\n" });
  scene.git("update-ref", "refs/remotes/fork/main", "HEAD");
  scene.commit({ shown: "x\n" });
  for (const name of ["work", "fork/main"]) assert.equal((await find(scene.repo, { name })).base, main);
});
