import { existsSync, mkdirSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import { UsageError } from "../errors.ts";
import { hasEngine, isFinished, type RunStatus } from "../run/status.ts";
import { namesIn } from "../system/files.ts";
import { gatehouseHome, runsFolder } from "../system/home.ts";
import { oneLine } from "../text/sanitize.ts";
import { homeOf, queueFolder, statePath } from "./folders.ts";
import { observeStatus } from "./run_files.ts";

/** The runs that were found, and those whose state cannot be read. */
interface Catalog {
  /** Those waiting first, then the newest. */
  runs: RunStatus[];
  unreadable: { runDir: string; error: unknown }[];
}

/** The runs of one repository, or with null of all. */
export function listRuns(gitDir: string | null): Catalog {
  const catalog: Catalog = { runs: [], unreadable: [] };
  for (const runDir of runFolders(gitDir).filter(hasState)) {
    try {
      catalog.runs.push(observeStatus(runDir));
    } catch (error) {
      catalog.unreadable.push({ runDir, error });
    }
  }
  const rank = (run: RunStatus): string => (run.status === "waiting" ? "1" : "0") + run.created_at;
  catalog.runs.sort((a, b) => rank(a) < rank(b) ? 1 : -1);
  return catalog;
}

/**
 * The folder of the run with this id, in any repository. The start of an id is enough if only one has it. The runs of
 * the repository `gitDir` come first.
 */
export function findRun(id: string, gitDir?: string): string {
  const all = runsNamed(id);
  const own = gitDir === undefined ? [] : runFolders(gitDir).filter((runDir) => all.includes(runDir));
  const candidates = own.length > 0 ? own : all;
  const found = candidates.length === 1 ? candidates[0] : candidates.find((runDir) => basename(runDir) === id);
  if (found) return found;
  if (candidates.length === 0) throw new UsageError(`There is no run "${id}". List them with: gatehouse runs`);
  throw new UsageError(`"${id}" could be any of: ${candidates.map((runDir) => basename(runDir)).join(", ")}`);
}

/** The folders of the runs whose ids start so. */
export function runsNamed(start: string): string[] {
  return runFolders(null).filter((runDir) => start !== "" && basename(runDir).startsWith(start)).filter(hasState);
}

/** The folder of the repository's one unfinished run, else of its latest. */
export function defaultRun(gitDir: string): string {
  const { runs, unreadable } = listRuns(gitDir);
  const unfinished = runs.filter((run) => !isFinished(run));
  if (unfinished.length > 1) {
    const lines = unfinished.map((run) => `  ${run.run_id}  ${run.status}  ${oneLine(run.goal, 50)}`);
    throw new UsageError(["Several runs are unfinished. Choose one with --run ID:", ...lines].join("\n"));
  }
  if (unfinished.length === 1) return unfinished[0].run_dir;
  // A run that cannot be read may be the unfinished one, so an older run must not answer in its place.
  if (unreadable.length > 0) throw unreadable[0].error;
  if (runs.length > 0) return runs[0].run_dir;
  throw new UsageError('This repository has no runs. Start one with: gatehouse run "your goal"');
}

/** The folders of one repository's runs, or with null of all, including any that a crash left without a state. */
export function runFolders(gitDir: string | null): string[] {
  const inside = (folder: string): string[] => namesIn(folder).map((name) => join(folder, name));
  return gitDir === null ? inside(join(gatehouseHome(), "runs")).flatMap(inside) : inside(runsFolder(gitDir));
}

function hasState(runDir: string): boolean {
  return existsSync(statePath(runDir));
}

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
