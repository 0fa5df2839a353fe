import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { page } from "../support/docs.ts";
import { BINARY, needs, scenario, until } from "../support/scene.ts";
import { given } from "../support/scripted.ts";

/** Runs the first shell block under a heading of the servers page, as it stands there. */
function follow(scene, heading, { cwd = scene.repo, env = {} } = {}) {
  const [, script] = new RegExp(`## ${heading}\\n[^]*?\`\`\`sh\\n([^]*?)\`\`\``).exec(page("docs/servers.md"));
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
