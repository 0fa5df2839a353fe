// Records stored runs into fixtures/format-N/NAME with a released binary: `record_runs.ts BINARY`. A run that is already
// there is never recorded again.
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { runsFolder } from "../lib/system/home.ts";
import { ROOT, Scene } from "../tests/support/scene.ts";
import { STORED_RUNS } from "../tests/support/stored_runs.ts";

for (const [name, story] of Object.entries(STORED_RUNS)) {
  const scene = new Scene();
  scene.program = [resolve(process.argv[2])];
  try {
    story.given(scene);
    await story.tell(scene);
    const { version, run_dir, worktree_path, delivery } = await scene.state();
    const folder = join(ROOT, `fixtures/format-${version}`, name);
    if (existsSync(folder)) continue;
    mkdirSync(folder, { recursive: true });
    if (delivery.commit) scene.git("tag", "approved", delivery.commit);
    scene.git("bundle", "create", "--quiet", join(folder, "repository.bundle"), "--branches", "--tags");
    for (
      const path of scene.git("-C", worktree_path, "ls-files", "--others", "--modified").split("\n").filter(Boolean)
    ) {
      cpSync(join(worktree_path, path), join(folder, "uncommitted", path));
    }
    cpSync(run_dir, join(folder, "run"), { recursive: true });
    for (const file of ["state.json", "plan.json", "events.jsonl"]) {
      const text = readFileSync(join(run_dir, file), "utf8").replaceAll(scene.dir, "/srv")
        .replaceAll(basename(dirname(run_dir)), basename(runsFolder("/srv/repo/.git")));
      writeFileSync(join(folder, "run", file), text);
    }
  } finally {
    await scene.dispose();
  }
}
