import { UsageError } from "../../errors.ts";
import { findRepository } from "../../git/repository.ts";
import type { RunStatus } from "../../run/status.ts";
import { defaultRun, findRun } from "../../store/catalog.ts";
import { observerOf } from "../../store/status_file.ts";
import type { RunOptions } from "./options.ts";

/** The folder of the run that `--run` names, else of the repository's default one. */
export async function selectRun({ run }: RunOptions): Promise<string> {
  return run === undefined ? await defaultRun((await findRepository(process.cwd())).git_dir) : findRun(run);
}

/** The status of that run. */
export async function selectedStatus(options: RunOptions): Promise<RunStatus> {
  const runDir = await selectRun(options);
  return (await observerOf([runDir]))(runDir);
}

/** Throws inside an agent's turn or a run's command: only a person decides what becomes of a run. */
export function refuseInsideRun(): void {
  if (process.env.GATEHOUSE_RUN === undefined) return;
  throw new UsageError(
    "GATEHOUSE_RUN is set, so this is a process of a run, and only a person may decide on one. Use your own shell.",
  );
}
