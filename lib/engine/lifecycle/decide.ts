import { UsageError } from "../../errors.ts";
import { modifyTargets } from "../../run/feedback.ts";
import type { Choice, Decision, Waiting } from "../../run/panel.ts";
import type { State } from "../../run/state.ts";
import { isHalted } from "../../run/status.ts";
import { currentPhase } from "../../run/tree.ts";
import { sanitize } from "../../text/sanitize.ts";
import { requireCheckout } from "../checkouts.ts";
import { buildPanel } from "../checkpoint/panel.ts";
import { redirect } from "../delivery/branch.ts";
import { refuseWhileMerging } from "../delivery/deliver.ts";
import { takeOrder } from "../delivery/order.ts";
import { writeReport } from "../delivery/report.ts";
import type { Run } from "../run.ts";
import { acceptEdits, adoptCommits, currentTree } from "../worktree.ts";
import { discard } from "./discard.ts";
import { pick } from "./pick.ts";

/**
 * Records a person's answer to one presentation. The run is then `running`, or has been discarded. An approval holds
 * only for the content that was shown: if the files have changed it is not recorded, and they are presented again.
 */
export async function decide(run: Run, decision: Decision, presentation: number | null): Promise<void> {
  if (decision.choice === "pick") {
    answerable(run.state, "modify", presentation);
    requireCheckout(run, run.worktree);
    return pick(run, decision.agent);
  }
  const { choice } = decision;
  // A run that is stuck may be discarded without a checkpoint.
  if (choice === "abort" && presentation === null && isHalted({ status: run.state.status.is })) {
    refuseWhileMerging(run.state);
    return await discard(run, choice);
  }
  if (
    decision.choice === "approve" && decision.delivery && presentation === null && run.state.delivery.is === "landed"
  ) {
    return await redirect(run, decision.delivery);
  }
  const waiting = answerable(run.state, choice, presentation);
  const feedback = decision.choice === "modify" ? sanitize(decision.feedback).trim() : null;
  const tell = (): void => run.emit({ type: "decision", checkpoint: waiting.checkpoint, choice, feedback });
  if (choice === "abort" || choice === "reject") {
    tell();
    return await discard(run, choice);
  }
  if (feedback === "") throw new UsageError("The feedback is empty. Say what should change.");
  requireCheckout(run, run.worktree);
  const phase = currentPhase(run.plan, run.state);
  if (decision.choice === "modify") {
    const targets = modifyTargets(run.plan, run.state, phase, decision.step);
    await adoptCommits(run);
    await acceptEdits(run);
    run.record({ type: "decision", choice: "modify", feedback: feedback ?? "", targets });
    await run.worktree.publish();
    return tell();
  }
  await adoptCommits(run);
  const unchanged = await currentTree(run) === waiting.tree && (await run.worktree.uncommittable()).length === 0;
  if (unchanged && waiting.panel.findings.length === 0) {
    const order = waiting.delivery ? await takeOrder(run, waiting, decision.delivery ?? {}) : null;
    // An obstacle lowers a panel's confidence, and says nothing of the work.
    if (order?.branch) {
      writeReport(run, waiting.panel.blocked ? await buildPanel(run, phase) : waiting.panel, order.message);
    }
    run.record({ type: "decision", choice: choice === "skip" ? choice : "approve", phase });
    return tell();
  }
  run.record({ type: "resumed" });
  const why = unchanged ? "The findings still stand" : "The files have changed since they were shown";
  run.notice("warning", `${why}, so nothing was approved. They are validated and presented again.`);
}

function answerable({ status, run_id }: State, choice: Choice, presentation: number | null): Waiting {
  if (status.is !== "waiting") {
    const advice = isHalted({ status: status.is }) ? " Go on with: gatehouse resume" : "";
    throw new UsageError(`Run ${run_id} is not waiting at a checkpoint: its status is ${status.is}.${advice}`);
  }
  const { waiting } = status;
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
