import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { BINARY, Scene } from "../tests/support/scene.ts";
import type { Figure } from "./figure.ts";
import { ratio, time } from "./timing.ts";

/** A published package that includes its tests. It is fetched, so this benchmark needs an npm registry. */
const PROJECT = "fast-json-stringify@6.0.1";
const SETUP = "npm ci --ignore-scripts --no-audit --no-fund --prefer-offline";
/** Its unit tests without coverage. Slower tests would make the ratio look better. */
const TEST = "node --test";

/** Runs a command, and notes its kind and when it began and ended. */
const TIMED = `#!/bin/sh
kind=$1; shift; began=$(date +%s%N); "$@"; code=$?
echo "$kind $began $(date +%s%N)" >> "$OUT/commands"; exit $code
`;

const AGENT = `cat > /dev/null
case $GATEHOUSE_STEP in
seal)
  echo "require('node:test')('has_answer', () => require('node:assert').equal(require('..').answer, 42))" > test/answer.test.js
  printf 'command: timed test node --test test/answer.test.js\\ntests: [has_answer]\\ninterface: answer\\n' > suite.yaml ;;
build)
  echo 'module.exports.answer = 42' >> index.js
  mkdir -p .gatehouse; printf '# Summary\\n\\nDone.\\n\\n# Tests\\n\\nAll.\\n' > .gatehouse/BUILD.md ;;
esac
`;

function realProject(): Scene {
  const scene = new Scene();
  scene.allow("node", "npm");
  // npm keeps the registry and the download cache that it has outside the scene.
  for (const key of ["registry", "cache"]) {
    const value = execFileSync("npm", ["config", "get", key], { encoding: "utf8" }).trim();
    Object.assign(scene.env, { [`npm_config_${key}`]: value, npm_config_update_notifier: "false" });
  }
  const npm = (...args: string[]): string => execFileSync("npm", args, { cwd: scene.repo, encoding: "utf8" }).trim();
  const archive = join(scene.dir, npm("pack", "--silent", "--pack-destination", scene.dir, PROJECT));
  execFileSync("tar", ["-xzf", archive, "--strip-components=1"], { cwd: scene.repo });
  npm("install", "--package-lock-only", "--ignore-scripts", "--no-audit", "--prefer-offline");
  scene.write({ timed: TIMED }, scene.bin);
  scene.write({ "agent.sh": AGENT }, scene.dir);
  const cache = { key: ["package.json", "package-lock.json"], paths: ["node_modules"] };
  const config = {
    agents: { default: { kind: "command", command: ["sh", join(scene.dir, "agent.sh")] } },
    workspace: { setup: `timed setup ${SETUP}`, test: `timed test ${TEST}`, cache },
  };
  scene.write({ "gatehouse.yaml": JSON.stringify(config), ".gitignore": "node_modules/\n" });
  scene.git("add", "-A");
  scene.git("commit", "-q", "-m", "Add the project");
  return scene;
}

/** One Express run up to Delivery, which is then rejected. */
function express(scene: Scene, cache: string): Figure {
  rmSync(join(scene.out, "commands"), { force: true });
  const elapsed = time([...BINARY, "run", "--express", "export the answer"], scene, 3);
  const commands = scene.read("commands", scene.out).trim().split("\n").map((line: string) => line.split(" "));
  time([...BINARY, "reject"], scene, 4);
  const spent = commands.reduce((sum: number, [, began, ended]: string[]) => sum + (+ended - +began) / 1e6, 0);
  const setUps = commands.filter(([kind]: string[]) => kind === "setup").length;
  const baseline = `the commands that it ran (set-ups: ${setUps}, test runs: ${commands.length - setUps})`;
  return ratio(`Express on ${PROJECT}, ${cache} cache`, elapsed, spent, baseline);
}

/** What a person waits for on a real npm project when the agent takes no time. */
export async function measure(): Promise<Figure[]> {
  const scene = realProject();
  try {
    return [express(scene, "cold"), express(scene, "warm")];
  } finally {
    await scene.dispose();
  }
}
