import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { codeBlocks, page, yamlBlocks } from "../support/docs.ts";
import { BINARY, needs, scenario, until } from "../support/scene.ts";
import { given } from "../support/scripted.ts";

/** Runs the first shell block under a heading of the guide to automation, as it stands there. */
function follow(scene, heading, { cwd = scene.repo, env = {} } = {}) {
  const [, script] = new RegExp(`## ${heading}\\n[^]*?\`\`\`sh\\n([^]*?)\`\`\``).exec(
    page("docs/guides/automation.md"),
  );
  symlinkSync(BINARY[0], join(scene.bin, "gatehouse"));
  scene.allow("jq");
  execFileSync("sh", ["-ec", script], { cwd, env: { ...scene.env, ...env }, stdio: "pipe" });
}

scenario("the cron recipe resumes an interrupted run", async (scene) => {
  given(scene, "good");
  await scene.start(["run", "a goal"], { env: { GATEHOUSE_FAILPOINT: "turn" } }).done;
  follow(scene, "cron", { cwd: scene.home });
  assert.equal(await until(async () => (await scene.state()).waiting?.checkpoint), 1);
}, needs("jq"));

scenario("the CI recipe pushes one clean commit from a detached checkout, and merges nothing", async (scene) => {
  given(scene, "good");
  scene.git("clone", "-q", "--bare", ".", join(scene.out, "origin"));
  scene.git("remote", "add", "origin", join(scene.out, "origin"));
  scene.git("switch", "-q", "--detach");
  follow(scene, "CI", { env: { GOAL: "a goal" } });
  const { branch } = (await scene.state()).delivery;
  assert.equal(scene.git("-C", join(scene.out, "origin"), "log", "--format=%s", `main..${branch}`), "a goal");
  assert.equal(scene.git("-C", join(scene.out, "origin"), "diff", "--name-only", "main", branch), "doc.md");
}, needs("jq"));

scenario("the guide opens a pull request against the run's target, and answers its comments", async (scene) => {
  const guide = "docs/guides/pull-requests.md";
  const builder =
    `echo "$reason" >> a.txt; put .gatehouse/BUILD.md '---\\ntest: "true"\\n---\\n# Summary\\nDone.\\n# Tests\\nRun.\\n'`;
  given(scene, builder, {
    ...parse(yamlBlocks(guide)[0]),
    phases: [{ id: "build", uses: "build", checkpoint: false }],
  });
  const origin = join(scene.out, "origin");
  scene.git("branch", "release");
  scene.git("clone", "-q", "--bare", ".", origin);
  scene.git("remote", "add", "origin", origin);
  const comments = JSON.stringify([{ path: "a.txt", line: 1, body: "Say more." }]);
  scene.write({ gh: `#!/bin/sh\n[ "$1" = api ] && echo '${comments}' || echo "$@" > "$OUT/gh"\n` }, scene.bin);

  await scene.exits(3, ["run", "--base", "release", "a goal"]);
  await scene.exits(0, ["approve", "--push", "origin"]);
  const { branch } = (await scene.state()).delivery;
  assert.ok(scene.read("gh", scene.out).startsWith(`pr create --base release --head ${branch} --title a goal`));

  symlinkSync(BINARY[0], join(scene.bin, "gatehouse"));
  const env = { ...scene.env, BRANCH: branch, BASE: "release", NUMBER: "1" };
  execFileSync("sh", ["-c", codeBlocks(guide, "sh")[0]], { cwd: scene.repo, env, stdio: "pipe" });
  assert.equal(scene.git("-C", origin, "rev-list", "--count", `release..${branch}`), "2");
});
