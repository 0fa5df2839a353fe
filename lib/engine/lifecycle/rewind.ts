import { UsageError } from "../../errors.ts";
import { requireRepository } from "../../git/repository.ts";
import { vaultFolder } from "../../seal/vault.ts";
import { remove } from "../../system/files.ts";
import { didYouMean } from "../../text/suggest.ts";
import { restart } from "../checkpoint/modify.ts";
import { forgetMergedResult, refuseWhileMerging } from "../delivery/approval.ts";
import { carryOutReset, planReset } from "../history.ts";
import { adopt } from "../measure.ts";
import { stepsOf } from "../progress.ts";
import type { Run } from "../run.ts";

/** Takes a run back to the start of a phase, and returns the ref that keeps the abandoned work. It does not advance. */
export async function rewind(run: Run, name: string): Promise<string> {
  const { state } = run;
  const ids = state.phases.map(({ id }) => id);
  const index = ids.includes(name)
    ? ids.indexOf(name)
    : state.phases.findIndex((phase) => phase.name.toLowerCase() === name.toLowerCase());
  if (index === -1) {
    throw new UsageError(`--to: no phase is "${name}"${didYouMean(name, ids)}; choose ${ids.join(", ")}`);
  }
  const phases = state.phases.slice(index);
  const { id, start } = phases[0];
  if (start === null) throw new UsageError(`The run has not reached phase "${id}", so it cannot go back to it.`);
  refuseWhileMerging(state);
  requireRepository(state.repository);

  await carryOutReset(run);
  const ref = planReset(run, start, "rewind");
  const undone = new Set(stepsOf(phases).map(({ kind }) => kind));
  for (const phase of phases) {
    Object.assign(phase, { passed: false, start: null });
    phase.steps.forEach(restart);
    if (state.checkpoints[phase.checkpoint ?? 0]) delete state.checkpoints[phase.checkpoint ?? 0];
  }
  const standing = (kind: string): boolean => stepsOf(state.phases.slice(0, index)).some((step) => step.kind === kind);
  if (undone.has("seal")) state.seal = null;
  if (!standing("build")) state.build = null;
  if (!standing("harden")) state.hardening = null;
  if (undone.has("validate") || undone.has("harden")) adopt(run, null);
  state.skip_all &&= Object.values(state.checkpoints).some(({ status }) => status === "skipped");
  state.current_phase = id;
  state.last_seen_tree = null;
  forgetMergedResult(state);
  Object.assign(state.delivery, { approved: false, obstacle: null });
  run.saveStatus("interrupted", "decision");
  run.notice("info", `Rewound to the start of ${phases[0].name}. The abandoned work is kept as ${ref}`);
  if (undone.has("seal")) remove(vaultFolder(state.run_dir));
  await carryOutReset(run);
  return ref;
}
