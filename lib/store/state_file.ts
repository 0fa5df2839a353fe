import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describeError, GatehouseError, UsageError } from "../errors.ts";
import { writeDurably } from "../system/files.ts";
import { lockHolder } from "../system/lock.ts";
import { runLockFolder } from "./home.ts";
import { FORMAT_VERSION, type State, stateSchema } from "./state.ts";

/** The path of `state.json` in a run's folder. */
export function statePath(runDir: string): string {
  return join(runDir, "state.json");
}

/** The stored state. A damaged file, or one from a newer release, is refused and left as it is. */
export function readState(runDir: string): State {
  const path = statePath(runDir);
  const damaged = (cause: string): GatehouseError =>
    new GatehouseError(
      `${path} is damaged: ${cause}\nNothing was changed. Finished steps are on the branch ` +
        `gatehouse/${basename(runDir)}. Restore the file, or remove the run with: gatehouse clean ${basename(runDir)}`,
    );
  const text = readFileSync(path, "utf8");
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch (error) {
    throw damaged(describeError(error));
  }
  const version = (data as { version?: unknown } | null)?.version;
  if (typeof version === "number" && version > FORMAT_VERSION) {
    throw new UsageError(
      `${path} has format version ${version}, from a newer Gatehouse; this one reads version ${FORMAT_VERSION}. ` +
        "Upgrade Gatehouse to open that run.",
    );
  }
  const parsed = stateSchema.safeParse(data);
  if (!parsed.success) throw damaged(`"${parsed.error.issues[0].path.join(".")}" is missing or of the wrong type.`);
  return parsed.data;
}

/** The state as it stands for someone who does not hold the lock: a run whose engine is dead is `interrupted`. */
export function observeState(runDir: string): State {
  const state = readState(runDir);
  if (state.status !== "running" || lockHolder(runLockFolder(state.run_id)) !== null) return state;
  // The engine may have stored its last word and left between the two looks.
  const again = readState(runDir);
  if (again.status === "running" && again.updated_at === state.updated_at) markInterrupted(again);
  return again;
}

/** Makes a state that its engine left `running` say so, and stops its clocks at the last sign of life. */
export function markInterrupted(state: State): void {
  state.status = "interrupted";
  for (const step of state.phases.flatMap((phase) => phase.steps)) {
    if (step.running_since === null) continue;
    step.elapsed_ms += Math.max(0, Date.parse(state.updated_at) - Date.parse(step.running_since));
    step.running_since = null;
  }
}

/** Replaces `state.json` atomically; it is on disk on return. */
export function writeState(state: State): void {
  state.updated_at = new Date().toISOString();
  writeDurably(statePath(state.run_dir), JSON.stringify(state) + "\n");
}
