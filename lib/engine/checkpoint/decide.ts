import { UsageError } from "../../errors.ts";
import { type Decision, isHalted, type State, type Waiting } from "../../store/state.ts";
import { sanitize } from "../../text/sanitize.ts";
import { forgetMergedResult, refuseWhileMerging } from "../delivery/approval.ts";
import { Failure } from "../failure.ts";
import { adoptCommits, currentTree } from "../history.ts";
import { discard } from "../lifecycle/discard.ts";
import { currentPhase, stepsOf } from "../progress.ts";
import type { Run } from "../run.ts";
import { modifyTargets, reopen } from "./modify.ts";
import { recordDecision } from "./record.ts";

/**
 * Records a person's answer to one presentation. The run is then `running`, or has been discarded. An approval holds
 * only for the content that was shown: if the files have changed it is not recorded, and they are presented again.
 */
export async function decide(run: Run, decision: Decision, presentation: number | null): Promise<void> {
  const { state, worktree } = run;
  const { choice } = decision;
  // A run that is stuck may be discarded without a checkpoint.
  if (choice === "abort" && presentation === null && isHalted(state)) {
    refuseWhileMerging(state);
    return await discard(run, "aborted");
  }
  const waiting = answerable(state, decision, presentation);
  const { checkpoint } = waiting;
  const feedback = decision.choice === "modify" ? sanitize(decision.feedback).trim() : null;
  const tell = (): void => run.emit({ type: "decision", checkpoint, choice, feedback });
  if (choice === "abort" || choice === "reject") {
    recordDecision(state, checkpoint, choice);
    tell();
    return await discard(run, choice === "abort" ? "aborted" : "rejected");
  }

  if (feedback === "") throw new UsageError("The feedback is empty. Say what should change.");
  if (!worktree.exists()) throw new Failure(worktree.describeLoss());
  const phase = currentPhase(state);
  const targets = decision.choice === "modify" ? modifyTargets(state, phase, decision.step) : [];
  adoptCommits(run);
  const unchanged = currentTree(run) === waiting.tree && worktree.uncommittable([]).length === 0;
  if (feedback === null && (!unchanged || waiting.panel.findings.length > 0)) {
    state.last_seen_tree = waiting.tree;
    run.saveStatus("running", "resumed");
    const why = unchanged ? "The findings still stand" : "The files have changed since they were shown";
    return run.notice("warning", `${why}, so nothing was approved. They are validated and presented again.`);
  }

  recordDecision(state, checkpoint, choice, feedback);
  state.last_seen_tree = waiting.tree;
  state.delivery.obstacle = null;
  for (const step of stepsOf(state.phases)) {
    step.marks = step.marks.filter((mark) => mark !== "unchanged" && mark !== "revised");
  }
  if (feedback !== null) {
    forgetMergedResult(state);
    reopen(run, targets, feedback);
  } else if (waiting.delivery) {
    state.delivery.approved = true;
  } else {
    phase.passed = true;
    state.skip_all ||= choice === "skip";
  }
  run.saveStatus("running", "decision");
  tell();
}

function answerable({ status, waiting, run_id }: State, { choice }: Decision, presentation: number | null): Waiting {
  if (status !== "waiting" || !waiting) {
    const advice = isHalted({ status }) ? " Go on with: gatehouse resume" : "";
    throw new UsageError(`Run ${run_id} is not waiting at a checkpoint: its status is ${status}.${advice}`);
  }
  if (waiting.presentation !== presentation) {
    throw new UsageError(
      `Run ${run_id} has moved on since that decision was made, and now waits at checkpoint ${waiting.checkpoint}. ` +
        "Look at it with: gatehouse status",
    );
  }
  if (waiting.choices.includes(choice) || choice === "abort") return waiting;
  throw new UsageError(
    choice === "skip"
      ? "Delivery cannot be skipped: nothing is merged without approval. Use approve --merge, modify or reject."
      : `Only Delivery can be rejected. To discard the run at checkpoint ${waiting.checkpoint}: gatehouse abort`,
  );
}
