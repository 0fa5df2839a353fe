// Records stored runs into fixtures/format-N/NAME with a released binary. A run that is already there is never recorded
// again. The runs are made in an empty /srv, so that they name no folder of the machine that recorded them:
//
//     bwrap --dev-bind / / --tmpfs /srv deno run -A scripts/record_runs.ts BINARY
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { ROOT, Scene } from "../tests/support/scene.ts";
import { STORED_RUNS } from "../tests/support/stored_runs.ts";

const inside = (dir) => existsSync(dir) ? readdirSync(dir).map((name) => join(dir, name)) : [];

/** Packs what a bundle leaves out: commits that no ref holds, lanes, the records of the worktree, and the remote. */
function packRest(scene, { run_id, worktree_path }, file) {
  const paths = [
    join(scene.repo, ".git/objects"),
    ...inside(join(scene.repo, ".git/worktrees", run_id)).filter((path) => basename(path).startsWith("gatehouse-")),
    ...inside(dirname(worktree_path)).filter((path) => path !== worktree_path),
    ...inside(join(scene.out, "origin")).filter((path) => /\/(objects|refs|packed-refs)$/.test(path)),
  ].map((path) => relative(scene.dir, path));
  execFileSync("tar", ["-czf", file, "--owner=0", "--group=0", "--numeric-owner", "-C", scene.dir, ...paths]);
}

for (const [name, story] of Object.entries(STORED_RUNS)) {
  const scene = new Scene(undefined, "/srv");
  scene.program = [resolve(process.argv[2])];
  try {
    scene.write({ recording: "" }, scene.out);
    story.given(scene);
    await story.tell(scene);
    const runs = JSON.parse((await scene.exits(0, ["runs", "--json"])).stdout);
    const run = runs.reduce((a, b) => a.created_at > b.created_at ? a : b);
    const folder = join(ROOT, `fixtures/format-${run.version}`, name);
    if (existsSync(folder)) continue;
    mkdirSync(folder, { recursive: true });
    scene.git("bundle", "create", "--quiet", join(folder, "repository.bundle"), "--glob=refs/*");
    if (scene.exists("export.bundle", scene.dir)) {
      cpSync(join(scene.dir, "export.bundle"), join(folder, "export.bundle"));
    } else {
      packRest(scene, run, join(folder, "rest.tar.gz"));
    }
    if (existsSync(run.worktree_path)) {
      const paths = scene.git("-C", run.worktree_path, "ls-files", "--others", "--modified").split("\n");
      for (const path of paths.filter(Boolean)) {
        cpSync(join(run.worktree_path, path), join(folder, "uncommitted", path));
      }
    }
    // The records of processes name this machine's boot.
    cpSync(run.run_dir, join(folder, "run"), { recursive: true, filter: (path) => basename(path) !== "processes" });
  } finally {
    await scene.dispose();
  }
}
