import { DELIVERY } from "../../run/pipeline.ts";
import type { PlannedPhase } from "../../run/plan.ts";
import { outputsIn } from "../../steps/claims.ts";
import { kindOf } from "../../steps/kinds.ts";
import { propose } from "../delivery/order.ts";
import { flaggedSecrets, pushRisks } from "../delivery/push_guard.ts";
import { updateNote } from "../delivery/update.ts";
import { fitToShow } from "../findings.ts";
import { markersLeft } from "../markers.ts";
import type { Run } from "../run.ts";
import { currentTree } from "../worktree.ts";
import { isEdited, reviewEdits } from "./edits.ts";
import { buildPanel } from "./panel.ts";

/**
 * Leaves the run waiting at the checkpoint that ends `phase`. What has been edited is validated first. With `gatesOnly`,
 * the run goes on unless a gate is breached.
 */
export async function present(run: Run, phase: PlannedPhase, gatesOnly: boolean): Promise<void> {
  verifyOutputs(run);
  const edited = await isEdited(run);
  const markers = await markersLeft(run, run.worktree);
  const findings = edited && markers.length === 0 ? await reviewEdits(run, phase) : markers;
  const panel = await buildPanel(run, phase);
  const update = updateNote(run);
  if (update !== null) panel.notes.unshift(update);
  else if (edited && findings.length === 0) {
    panel.notes.unshift("The files were edited, and have been validated again.");
  }
  if (findings.length > 0) {
    panel.findings = fitToShow(run, findings);
    panel.confidence = { level: "low", reasons: ["the edited files do not meet the contract"] };
    panel.notes.unshift("Mend the findings below in the worktree, or have the agent do it with Modify.");
  }
  const delivery = phase.id === DELIVERY;
  if (gatesOnly && findings.length === 0 && !panel.gates.some(({ breached }) => breached)) {
    run.record({ type: "passed", phase });
  } else {
    const commit = delivery ? await propose(run) : undefined;
    run.record({
      type: "presented",
      waiting: {
        checkpoint: phase.checkpoint ?? 0,
        delivery,
        choices: delivery ? ["approve", "modify", "reject"] : ["approve", "modify", "skip", "abort"],
        presentation: run.state.presentations + 1,
        tree: await currentTree(run),
        commit,
        push_risks: commit && await pushRisks(run, commit.remote, flaggedSecrets(panel.flags)),
        presented_at: new Date().toISOString(),
        panel,
      },
    });
  }
  if (findings.length === 0) await run.worktree.publish();
}

/** Throws if what a finished step keeps in the run's folder has changed. */
export function verifyOutputs({ dir, pipeline, plan, state }: Run): void {
  for (const { node, step, output } of outputsIn(pipeline, state, plan.phases)) {
    if (state.nodes[node.id].progress.is === "done") kindOf(step).verify?.(output, dir);
  }
}
