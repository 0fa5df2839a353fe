import { createHash } from "node:crypto";
import { basename, dirname, join, resolve } from "node:path";

// A run is where its folder is: every other place of the run's is found from that, and none is stored.

/** The GATEHOUSE_HOME that holds the run. */
export function homeOf(runDir: string): string {
  return resolve(runDir, "../../..");
}

/** The folder of a run's checkouts and its agents' side files: all that goes when the run ends. */
export function workFolder(runDir: string): string {
  return join(homeOf(runDir), "worktrees", basename(runDir));
}

/** The run's own worktree. */
export function worktreeFolder(runDir: string): string {
  return join(workFolder(runDir), basename(runDir));
}

/** The worktree in which Delivery builds its commit. */
export function deliveryFolder(runDir: string): string {
  return `${worktreeFolder(runDir)}-delivery`;
}

/** The lock of the process that advances the run. */
export function lockFolder(runDir: string): string {
  return join(homeOf(runDir), "locks", "run-" + basename(runDir));
}

/** The folder of what set-up has made for the run's repository. */
export function cacheFolder(runDir: string): string {
  return join(homeOf(runDir), "cache", basename(dirname(runDir)));
}

/** The folder that lists the runs of the queue. */
export function queueFolder(home: string): string {
  return join(home, "queue");
}

/** The lock under which a queued run takes a place. */
export function queueLockFolder(home: string): string {
  return join(home, "locks", "queue");
}

/** The folder in which an export is unpacked and checked. */
export function importFolder(home: string): string {
  return join(home, "import");
}

/** Where the run's live processes are recorded. */
export function recordsFolder(runDir: string): string {
  return join(runDir, "processes");
}

/** The folder in which a delivered run keeps its artifacts. */
export function archiveFolder(runDir: string): string {
  return join(runDir, "artifacts");
}

/** The folder that keeps what was written and could not be committed, with a folder for each checkout. */
export function keptFolder(runDir: string): string {
  return join(runDir, "kept");
}

/** The run's own branch. */
export function branchOf(runDir: string): string {
  return `gatehouse/${basename(runDir)}`;
}

/** The start of the name of every ref that keeps work which the run has abandoned. */
export function keptRefs(runDir: string): string {
  return `refs/gatehouse/${basename(runDir)}`;
}

/** The fields of a status that follow from where the run's folder is. */
export function placesOf(runDir: string): Record<"run_dir" | "worktree_path" | "branch", string> {
  return { run_dir: runDir, worktree_path: worktreeFolder(runDir), branch: branchOf(runDir) };
}

/** The run's state, and its status. */
export function statePath(runDir: string): string {
  return join(runDir, "state.json");
}

/** A name for a node's folder that no other has. "side" holds the agents' side files. */
export function folderName(id: string): string {
  if (/^[\w-]+$/.test(id) && id !== "side") return id;
  return `${id.replace(/[^\w-]+/g, "-").slice(-40)}-${createHash("sha1").update(id).digest("hex").slice(0, 8)}`;
}

/** The folder of the verifier's results. */
export function resultsFolder(runDir: string): string {
  return join(runDir, "results");
}

/** The ref that keeps every commit and tree which the run's state names from git's garbage collection. */
export function stateRef(runDir: string): string {
  return `${keptRefs(runDir)}/state`;
}

/** The copy of a plan that no commit holds, as the run was given it. */
export function givenPlanPath(runDir: string): string {
  return join(runDir, "given", "plan");
}
