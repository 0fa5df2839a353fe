import { existsSync, mkdirSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import { hasEngine, type RunStatus } from "../run/status.ts";
import { namesIn } from "../system/files.ts";
import { homeOf, queueFolder, statePath } from "./folders.ts";
import { observeStatus } from "./state_file.ts";

// The queue's folder has a link to each run that may be in it, so that nobody must read every run there ever was. What
// counts is the state of those runs.

/** Lists a run among those of the queue. Call it before its engine waits for a place. */
export function enlist(runDir: string): void {
  const folder = queueFolder(homeOf(runDir));
  const link = join(folder, basename(runDir));
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (!existsSync(link)) symlinkSync(relative(folder, runDir), link);
}

/** The runs that wait in the queue or have a place from it, the first to come first. */
export function queuedRuns(home: string): RunStatus[] {
  const folder = queueFolder(home);
  const runs = namesIn(folder).flatMap((name) => {
    try {
      const runDir = resolve(folder, readlinkSync(join(folder, name)));
      const status = existsSync(statePath(runDir)) ? observeStatus(runDir) : null;
      if (!existsSync(runDir) || status?.queue === null) rmSync(join(folder, name), { force: true });
      return status?.queue && hasEngine(status) ? [status] : [];
    } catch {
      // A run that has just gone, or cannot be read, holds up no other.
      return [];
    }
  });
  const order = ({ created_at, run_id }: RunStatus): string => created_at + run_id;
  return runs.sort((a, b) => order(a) < order(b) ? -1 : 1);
}
