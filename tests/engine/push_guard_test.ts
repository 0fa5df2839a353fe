import assert from "node:assert/strict";
import { join } from "node:path";
import { unpushedCommits } from "../../lib/git/branches.ts";
import { protectedOrigin, start } from "../support/delivery.ts";
import { scenario } from "../support/scene.ts";
import { given } from "../support/scripted.ts";
import { inTmux, tmuxScenario } from "../ui/support/tmux.ts";

const KEY = "made-up-key-0123456789";

/** A run at Delivery whose change holds a key, on top of a commit that origin lacks. Gives origin's git. */
async function risky(scene, delivery) {
  given(scene, `good; put conf.py "connect('${KEY}')"`, { delivery });
  const origin = protectedOrigin(scene);
  scene.commit({ diary: "private" }, "wip do not push");
  scene.env.MY_API_KEY = KEY;
  await start(scene);
  // Whoever approves need not have the variable.
  delete scene.env.MY_API_KEY;
  return origin;
}

scenario("a push is refused over a secret and unpushed commits, also when it is tried again", async (scene) => {
  const origin = await risky(scene, { branch: "fix", push: "origin" });
  const refusal = async (...options) => (await scene.exits(2, ["approve", ...options])).stderr;
  const both = await refusal("--push", "origin");
  assert.match(both, /secret, at conf\.py:1\.\n.*1 earlier commit that origin .* "wip do not push"/);
  assert.match(both, /--push origin --accept secret --accept unpushed/);
  assert.doesNotMatch(await refusal("--push", "origin", "--accept", "secret"), /conf\.py/);
  assert.match(await refusal("--push", "origin", "--accept", "all"), /--accept takes secret or unpushed/);
  assert.deepEqual([(await scene.state()).status, scene.git("branch", "--list", "fix")], ["waiting", ""]);

  // What was accepted for a remote that cannot be reached is not accepted for the next.
  scene.git("remote", "add", "away", join(scene.out, "nowhere"));
  await scene.exits(1, ["approve", "--push", "away", "--accept", "secret", "--accept", "unpushed"]);
  assert.match(await refusal("--push", "origin"), /nothing was pushed[^]*conf\.py[^]*wip do not push/);

  // The last look is just before the push, so a resume sees what has changed since the approval.
  scene.write({ closed: "" }, scene.out);
  scene.git("update-ref", "refs/remotes/origin/gone", "main");
  await scene.exits(1, ["approve", "--push", "origin", "--accept", "secret"]);
  scene.git("fetch", "-q", "--prune", "origin");
  origin("config", "core.hooksPath", "/dev/null");
  assert.match((await scene.exits(1, ["resume"])).stdout, /wip do not push/);
  assert.equal(origin("branch", "--list", "fix"), "");
  await scene.exits(0, ["approve", "--accept", "unpushed"]);
  assert.equal(origin("rev-parse", "fix"), scene.git("rev-parse", "fix"));
});

tmuxScenario("the screen and the plain question name what a push would publish, and yes accepts it", async (scene) => {
  const origin = await risky(scene, { branch: "fix", push: "origin" });
  await inTmux(scene, async (terminal) => {
    await terminal.run("gatehouse approve --plain");
    await terminal.shows("[y/N]");
    await terminal.shows("what looks like a secret");
    await terminal.step(["n", "Enter"], "Nothing was decided");
    await terminal.run("gatehouse attach");
    await terminal.shows("Commit: a goal", "What is merged");
    await terminal.step(["1"], "Confirm");
    for (const words of ["conf.py:1", "1 earlier commit", "all the same?"]) await terminal.shows(words);
    await terminal.step(["y"], "was delivered");
  }, { columns: 80, rows: 24 });
  assert.equal(origin("log", "-2", "--format=%s", "fix"), "a goal\nwip do not push");
});

scenario("commits on another remote count as unpushed only if they are the person's own", async (scene) => {
  protectedOrigin(scene);
  scene.git("config", "user.email", "tester@example.invalid");
  scene.git("commit", "-q", "--allow-empty", "-m", "theirs", "--author", "Other <other@example.invalid>");
  scene.git("commit", "-q", "--allow-empty", "-m", "backed up");
  scene.git("update-ref", "refs/remotes/upstream/main", "main");
  scene.git("commit", "-q", "--allow-empty", "-m", "picked", "--author", "Other <other@example.invalid>");
  const repository = { root: scene.repo, git_dir: join(scene.repo, ".git") };
  const commits = await unpushedCommits(repository, "main", "origin", ["1".repeat(40)]);
  assert.deepEqual(commits.map((commit) => commit.slice(8)), ['"picked"', '"backed up"']);
});
