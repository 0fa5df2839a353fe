// Reading a status needs none of the kinds of step, whose libraries would double the start-up time of `status`. Only a
// run that is still stored in format 1 does, since its status must first be made.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { describeError, GatehouseError, UsageError } from "../errors.ts";
import { FORMAT_VERSION, hasEngine, type RunStatus, statusSchema } from "../run/status.ts";
import { lockHolder } from "../system/lock.ts";
import { branchOf, lockFolder, placesOf, statePath } from "./folders.ts";
import type { Format1 } from "./format_1.ts";
import { parsed, refuseNewer } from "./parsing.ts";

type Fields = Record<string, unknown>;

/** Gives a run's status as it stands for someone who does not hold its lock. */
export type Observer = (runDir: string) => RunStatus;

/** An observer of these runs, and of any that is made later. */
export async function observerOf(runDirs: string[]): Promise<Observer> {
  const migrate = runDirs.every(isCurrent) ? undefined : (await import("./format_1.ts")).statusOfFormat1;
  return (runDir) => observe(() => statusIn(runDir, migrate));
}

/** The status as it was stored, with the places of the folder that it is read from. */
export function statusIn(runDir: string, migrate?: (runDir: string, old: Format1) => RunStatus): RunStatus {
  return readStateFile(
    runDir,
    (data) =>
      migrate && data.version === 1
        ? migrate(runDir, data as unknown as Format1)
        : { ...parsed(statusSchema, data), ...placesOf(runDir) },
  );
}

/** The status that `read` gives, except that a run whose engine is dead is `interrupted`. */
export function observe(read: () => RunStatus): RunStatus {
  const status = read();
  if (!hasEngine(status) || lockHolder(lockFolder(status.run_dir)) !== null) return status;
  // The engine may have stored its last word and left between the two looks.
  const again = read();
  return hasEngine(again) && again.updated_at === status.updated_at ? { ...again, status: "interrupted" } : again;
}

/** What `use` makes of `state.json`. A damaged file, or one from a newer release, is refused and left as it is. */
export function readStateFile<Result>(runDir: string, use: (data: Fields) => Result): Result {
  const path = statePath(runDir);
  const text = readFileSync(path, "utf8");
  try {
    const data = JSON.parse(text) as Fields;
    refuseNewer(path, data?.version);
    return use(data ?? {});
  } catch (error) {
    if (error instanceof UsageError) throw error;
    throw new GatehouseError(
      `${path} is damaged: ${describeError(error)}\nNothing was changed. Finished steps are on the branch ` +
        `${branchOf(runDir)}. Restore the file, or remove the run with: gatehouse clean ${basename(runDir)}`,
    );
  }
}

function isCurrent(runDir: string): boolean {
  try {
    return readFileSync(statePath(runDir), "utf8").startsWith(`{"version":${FORMAT_VERSION},`);
  } catch {
    // Reading its status will say what is wrong.
    return true;
  }
}
