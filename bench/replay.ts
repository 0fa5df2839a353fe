// Replays a project's real commits as runs, and prints the flags that each one gets.
// Usage: deno run -A bench/replay.ts CLONE RANGE WORKSPACE, where WORKSPACE is the JSON of `workspace`.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { Scene } from "../tests/support/scene.ts";

const [clone, range, workspace] = process.argv.slice(2);
const commits = execFileSync("git", ["-C", clone, "rev-list", "--first-parent", "--reverse", range], {
  encoding: "utf8",
}).trim().split("\n");

const scene = new Scene();
const fired = new Map<string, number>();
try {
  Object.assign(scene.env, { PATH: process.env.PATH });
  scene.git("fetch", "-q", "--no-tags", clone, commits.at(-1)!);
  const config = join(scene.dir, "replay.yaml");
  for (const commit of commits) {
    scene.git("reset", "-q", "--hard", `${commit}^`);
    const run = `git diff --binary HEAD ${commit} | git apply --allow-empty --whitespace=nowarn`;
    const phases = [{ id: "commit", checkpoint: false, run }];
    scene.write(
      { "replay.yaml": JSON.stringify({ workspace: JSON.parse(workspace), limits: { mutation: 0 }, phases }) },
      scene.dir,
    );
    const { output } = await scene.start(["run", "--config", config, "Replay"]).done;
    const { waiting } = await scene.state().catch(() => ({}));
    const { flags = [], confidence } = waiting?.panel ?? {};
    const level = confidence ? `${confidence.level} (${confidence.reasons.join(", ")})` : output.trim().slice(-300);
    console.log(`${commit.slice(0, 8)} ${level}`);
    for (const { kind, path, line, message } of flags) console.log(`  ${kind} ${path}:${line ?? ""} ${message}`);
    const kinds: string[] = waiting ? flags.map(({ kind }: { kind: string }) => kind) : ["not replayed"];
    for (const kind of new Set(kinds)) fired.set(kind, (fired.get(kind) ?? 0) + 1);
    await scene.start(["abort", "--config", config]).done;
    rmSync(join(scene.env.GATEHOUSE_HOME, "runs"), { recursive: true, force: true });
  }
} finally {
  await scene.dispose();
}
console.log(`Of ${commits.length} commits:`, Object.fromEntries(fired));
