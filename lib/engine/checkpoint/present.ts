import { DELIVERY } from "../../config/pipeline.ts";
import type { PhaseState } from "../../store/state.ts";
import { currentTree, headTree } from "../history.ts";
import type { Run } from "../run.ts";
import { fitToShow } from "../step/loop.ts";
import { reviewEdits } from "./edits.ts";
import { buildPanel } from "./panel.ts";
import { recordDecision } from "./record.ts";

/** Leaves the run waiting at the checkpoint that ends `phase`. What the person has edited is validated first. */
export async function present(run: Run, phase: PhaseState): Promise<void> {
  const { state, worktree } = run;
  const edited = currentTree(run) !== headTree(run) || worktree.uncommittable([]).length > 0;
  const findings = edited ? await reviewEdits(run, phase) : [];
  const panel = buildPanel(run, phase);
  const delivery = phase.id === DELIVERY;
  if (edited && findings.length === 0) panel.notes.unshift("The files were edited, and have been validated again.");
  if (findings.length > 0) {
    panel.findings = fitToShow(run, findings);
    panel.confidence = { level: "low", reasons: ["the edited files do not meet the contract"] };
    panel.notes.unshift("Mend the findings below in the worktree, or have the agent do it with Modify.");
  }
  state.waiting = {
    checkpoint: phase.checkpoint ?? 0,
    delivery,
    choices: delivery ? ["approve", "modify", "reject"] : ["approve", "modify", "skip", "abort"],
    presentation: ++state.presentations,
    tree: currentTree(run),
    presented_at: new Date().toISOString(),
    panel,
  };
  run.saveStatus("waiting", "presented");
  if (findings.length === 0) worktree.publish();
}

/** Goes past the end of a phase that has no checkpoint, or whose checkpoint the person has chosen to skip. */
export function pass({ state }: Run, phase: PhaseState): void {
  phase.passed = true;
  if (phase.checkpoint !== null) recordDecision(state, phase.checkpoint, "skip");
}
