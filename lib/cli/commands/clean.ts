import { basename } from "node:path";
import { isRemovable, removeRun } from "../../engine/lifecycle/remove.ts";
import { EXIT, UsageError } from "../../errors.ts";
import { findRepository } from "../../git/repository.ts";
import { findRun, runFolders } from "../../store/catalog.ts";
import { count } from "../../text/format.ts";
import type { RunOptions } from "../front/options.ts";
import { print } from "../front/output.ts";
import { refuseInsideRun } from "../front/select.ts";

/** `gatehouse clean`. An unfinished run goes only when its id is given. */
export async function cleanCommand(ids: string[], options: RunOptions & { dryRun?: boolean }): Promise<number> {
  refuseInsideRun();
  const named = [...new Set([...ids, ...(options.run === undefined ? [] : [options.run])].map(findNamed))];
  const all = named.length > 0 ? named : runFolders((await findRepository(process.cwd())).git_dir);
  const chosen = named.length > 0 ? named : all.filter(isRemovable);
  for (const runDir of chosen) {
    const commit = options.dryRun ? null : await removeRun(runDir);
    const regret = commit === null ? "" : `; until git collects it, its work is in commit ${commit}`;
    print([`${options.dryRun ? "Would remove" : "Removed"} ${basename(runDir)}${regret}`]);
  }
  const kept = all.length - chosen.length;
  if (chosen.length === 0) print(["There is no finished run to remove."]);
  if (kept > 0) print([`Kept ${count(kept, "unfinished run")}. To remove one, give its id: gatehouse clean ID`]);
  return EXIT.ok;
}

/** Other commands take the start of an id. Here a slip would destroy work, so an unfinished run needs all of it. */
function findNamed(id: string): string {
  const runDir = findRun(id);
  if (basename(runDir) === id || isRemovable(runDir)) return runDir;
  throw new UsageError(`That run is unfinished. To remove it, give its whole id: gatehouse clean ${basename(runDir)}`);
}
