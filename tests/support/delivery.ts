import { cpSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { given } from "./scripted.ts";

/** Takes a run to Delivery, and gives its state. */
export async function start(scene, goal = "a goal", ...options) {
  const { stdout } = await scene.exits(3, ["run", "--json", "--skip-all", ...options, goal]);
  return await scene.state("--run", JSON.parse(stdout.split("\n")[0]).run_id);
}

/** The same, in a project whose agent runs `script`. */
export function atDelivery(scene, script = "good", config = {}) {
  given(scene, script, config);
  return start(scene);
}

/** Adds the remote `origin`, which refuses pushes to main, and all pushes while `$OUT/closed` exists. Gives its git. */
export function protectedOrigin(scene) {
  const dir = join(scene.out, "origin");
  scene.git("clone", "-q", "--bare", ".", dir);
  scene.git("remote", "add", "origin", dir);
  scene.git("fetch", "-q", "origin");
  scene.git("branch", "-q", "--set-upstream-to=origin/main");
  const hook = '#!/bin/sh\n[ "$1" != refs/heads/main ] && [ ! -e "$OUT/closed" ] || { echo protected; exit 1; }\n';
  scene.write({ "hooks/update": hook }, dir);
  return (...args) => scene.git("-C", dir, ...args);
}

/**
 * Runs `args` once for each change that it stores, from the scene as it is now, and kills it there: `before` the change
 * is stored, or `after`. `check` is called after each kill. Gives the number of kills.
 */
export async function killAtEachChange(scene, args, side, check) {
  const folders = [scene.repo, scene.out, scene.env.GATEHOUSE_HOME];
  const copy = (from, to) => cpSync(from, to, { recursive: true, preserveTimestamps: true });
  mkdirSync(scene.env.GATEHOUSE_HOME, { recursive: true });
  for (const folder of folders) copy(folder, `${folder}.${side}`);
  for (let nth = 1;; nth++) {
    const { signal } = await scene.start(args, { env: { GATEHOUSE_FAILPOINT: `any:${nth}:${side}` } }).done;
    if (signal !== null) await check(nth);
    for (const folder of folders) {
      rmSync(folder, { recursive: true });
      copy(`${folder}.${side}`, folder);
    }
    if (signal === null) return nth - 1;
  }
}
