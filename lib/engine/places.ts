import { join } from "node:path";
import { DisposableCopy } from "../git/disposable.ts";
import { workFolder } from "../store/home.ts";
import type { State } from "../store/state.ts";

/** The throw-away checkouts of a run: the sealer's, the one that tries its suite, and the one that measures. */
export type CopyName = "seal" | "trial" | "measure";

/** One of a run's throw-away checkouts. It may not exist yet. */
export function copyOf(state: State, name: CopyName): DisposableCopy {
  return new DisposableCopy(state.repository, join(workFolder(state.run_id), name));
}

/** The worktree in which Delivery builds its commit. */
export function deliveryFolder({ run_id }: Pick<State, "run_id">): string {
  return join(workFolder(run_id), `${run_id}-delivery`);
}

/** Where the run's live processes are recorded. */
export function recordsFolder({ run_dir }: Pick<State, "run_dir">): string {
  return join(run_dir, "processes");
}

/** The file that says, by the state's `updated_at`, when commands were last started in the run's worktree. */
export function commandsMark({ run_id }: Pick<State, "run_id">): string {
  return join(workFolder(run_id), "commands-began");
}

/** The start of the name of every ref that keeps work which the run has abandoned. */
export function keptRefs({ run_id }: Pick<State, "run_id">): string {
  return `refs/gatehouse/${run_id}`;
}

/** The folder in which a delivered run keeps its artifacts. */
export function archiveFolder(runDir: string): string {
  return join(runDir, "artifacts");
}
