import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { UsageError } from "../errors.ts";
import { isFinished, type RunStatus } from "../run/status.ts";
import { namesIn } from "../system/files.ts";
import { gatehouseHome, runsFolder } from "../system/home.ts";
import { oneLine } from "../text/sanitize.ts";
import { statePath } from "./folders.ts";
import { type Observer, observerOf } from "./status_file.ts";

/** The runs that were found, and those whose state cannot be read. */
export interface Catalog {
  /** Those waiting first, then the newest. */
  runs: RunStatus[];
  unreadable: { runDir: string; error: unknown }[];
}

/** The runs of one repository, or with null of all. */
export function listRuns(gitDir: string | null, observe: Observer): Catalog {
  const catalog: Catalog = { runs: [], unreadable: [] };
  for (const runDir of runFolders(gitDir).filter(hasState)) {
    try {
      catalog.runs.push(observe(runDir));
    } catch (error) {
      catalog.unreadable.push({ runDir, error });
    }
  }
  const rank = (run: RunStatus): string => (run.status === "waiting" ? "1" : "0") + run.created_at;
  catalog.runs.sort((a, b) => rank(a) < rank(b) ? 1 : -1);
  return catalog;
}

/** The folder of the run with this id, in any repository. The start of an id is enough if only one has it. */
export function findRun(id: string): string {
  const candidates = runFolders(null).filter((runDir) => id !== "" && basename(runDir).startsWith(id)).filter(hasState);
  const found = candidates.length === 1 ? candidates[0] : candidates.find((runDir) => basename(runDir) === id);
  if (found) return found;
  if (candidates.length === 0) throw new UsageError(`There is no run "${id}". List them with: gatehouse runs`);
  throw new UsageError(`"${id}" could be any of: ${candidates.map((runDir) => basename(runDir)).join(", ")}`);
}

/** The folder of the repository's one unfinished run, else of its latest. */
export async function defaultRun(gitDir: string): Promise<string> {
  const { runs, unreadable } = listRuns(gitDir, await observerOf(runFolders(gitDir)));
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
