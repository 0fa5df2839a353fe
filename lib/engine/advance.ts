import { describeError } from "../errors.ts";
import { openVault } from "../seal/vault.ts";
import { pass, present } from "./checkpoint/present.ts";
import { deliver } from "./delivery/deliver.ts";
import { Failure, isInterruption } from "./failure.ts";
import { carryOutReset } from "./history.ts";
import { notify } from "./lifecycle/notify.ts";
import { prepare } from "./lifecycle/prepare.ts";
import { type Action, next } from "./next.ts";
import { copyOf } from "./places.ts";
import { stepsOf } from "./progress.ts";
import type { Run } from "./run.ts";
import { work } from "./work.ts";

/** Takes a running run to its next checkpoint, its end, a failure or a stop, and gives up its lock. */
export async function advance(run: Run): Promise<void> {
  const { state, pipeline, settings } = run;
  try {
    guardSeal(run);
    while (state.status === "running") {
      run.checkStopped();
      await perform(run, next(state, pipeline, settings.limits.parallel));
    }
  } catch (error) {
    rest(run, error);
  } finally {
    run.close();
  }
  await notify(run);
}

async function perform(run: Run, action: Action): Promise<void> {
  if ("phase" in action) run.state.current_phase = action.phase.id;
  switch (action.do) {
    case "reset":
      return await carryOutReset(run);
    case "prepare":
      return await prepare(run);
    case "enter":
      action.phase.start = run.state.head;
      return run.emit({ type: "phase", phase: action.phase.id, name: action.phase.name });
    case "work":
      return await work(run, action.steps);
    case "pass":
      return pass(run, action.phase);
    case "present":
      guardSeal(run);
      return await present(run, action.phase);
    case "deliver":
      return await deliver(run);
  }
}

/** Stops the run if the vault has changed, and removes the sealed files that a crash left outside it. */
function guardSeal({ state }: Run): void {
  const sealer = stepsOf(state.phases).find(({ kind }) => kind === "seal");
  if (!sealer || state.delivery.landed) return;
  for (const name of ["trial", "measure"] as const) copyOf(state, name).remove();
  if (sealer.round !== null) return;
  copyOf(state, "seal").remove();
  if (state.seal) openVault(state.run_dir, state.seal.hash);
}

function rest(run: Run, error: unknown): void {
  if (isInterruption(error) || run.signal.aborted) return run.saveStatus("interrupted", "rested");
  const { step = null, findings = [], lastWords = "" } = error instanceof Failure ? error.evidence : {};
  run.state.failure = { step, message: run.clean(describeError(error)), findings, last_words: lastWords };
  run.saveStatus("failed", "rested");
}
