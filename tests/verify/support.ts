import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { Checkout } from "../../lib/git/checkout.ts";
import { makeCommit } from "../../lib/git/commits.ts";
import { projectTests, SetupFailure } from "../../lib/verify/check.ts";

export const OWNER = { step: "check", item: null };
export const TESTS = projectTests("sh t.sh", OWNER);

/** A test script in which `ok NAME CONDITION` is a test, and `nth NAME` gives how often it has been called. */
export const script = (body) =>
  `ok() { name=$1; shift; if "$@"; then echo "ok - $name"; else echo "not ok - $name"; code=1; fi; }
nth() { echo >> "$OUT/$1"; wc -l < "$OUT/$1"; }
${body}
exit \${code:-0}\n`;

/** A workspace on the scene's repository, with real checkouts and a real shell. `ran` lists its commands. */
export function workspaceIn(scene, setup = "true") {
  const repository = { root: scene.repo, git_dir: join(scene.repo, ".git") };
  const sh = (command, cwd) => spawnSync("sh", ["-c", command], { cwd, env: scene.env, encoding: "utf8" });
  const ran = [];
  let made = 0;
  return {
    ran,
    repository,
    results: join(scene.dir, "results"),
    settings: setup,
    clean: (text) => text,
    log() {},
    async temporary({ base, tree }, _use, work) {
      const commit = await makeCommit(repository, tree, [base], "Change");
      const checkout = new Checkout({
        repository,
        dir: join(scene.dir, `copy-${made++}`),
        copied: [],
        head: () => commit,
      });
      await checkout.create();
      if (sh(setup, checkout.dir).status !== 0) throw new SetupFailure("set-up failed");
      return await work(checkout);
    },
    shell(_owner, { command, checkout, alone, onLine }) {
      ran.push(alone ? `${command} (alone)` : command);
      const { status, stdout } = sh(command, checkout.dir);
      for (const line of stdout.split("\n")) onLine?.(line, "stdout");
      return Promise.resolve({ code: status, problem: status ? `exited with ${status}` : null, output: stdout });
    },
  };
}

/** The change that writes these files on top of the scene's last commit. */
export function changeIn(scene, files) {
  scene.write(files);
  scene.git("add", "-A");
  const tree = scene.git("write-tree");
  scene.git("reset", "-q", "--hard");
  return { base: scene.git("rev-parse", "HEAD"), tree, working: tree };
}
