import { UsageError } from "../../errors.ts";
import { workBase } from "../../git/repository.ts";
import { approvedPanel } from "../../panel/panel.ts";
import { isPending } from "../../run/brief.ts";
import { candidateNamed, candidatesIn } from "../../run/contest.ts";
import type { Choice, Decision, Waiting } from "../../run/panel.ts";
import type { State } from "../../run/state.ts";
import { isHalted } from "../../run/status.ts";
import { currentPhase, stepNodes } from "../../run/tree.ts";
import { sanitize } from "../../text/sanitize.ts";
import { forgetFailures } from "../../verify/verify.ts";
import { requireAgents } from "../agents.ts";
import { redirect, refuseWhileMerging } from "../delivery/deliver.ts";
import { takeApproval } from "../delivery/options.ts";
import { writeReport } from "../delivery/report.ts";
import type { Run } from "../run.ts";
import { requireCheckout } from "../workspace/checkouts.ts";
import { persistHeld } from "../workspace/refs.ts";
import { workspaceOf } from "../workspace/verification.ts";
import { acceptEdits, adoptCommits, currentTree } from "../workspace/worktree.ts";
import { observedPanel } from "./checkpoint.ts";
import { discard } from "./discard.ts";
import { fitForBrief, routeFeedback } from "./feedback.ts";

/**
 * Records a person's answer to one presentation. The run is then `running`, or has been discarded. An approval holds
 * only for the content that was shown: if the files have changed it is not recorded, and they are presented again.
 */
export async function decide(run: Run, decision: Decision, presentation: number | null): Promise<void> {
  if (decision.choice === "pick") {
    answerable(run.state, "modify", presentation);
    requireCheckout(run, run.worktree);
    return await pick(run, decision.agent);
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
  if (feedback === "" && !run.state.questions.some(isPending)) {
    throw new UsageError("The feedback is empty. Say what should change.");
  }
  requireCheckout(run, run.worktree);
  const phase = currentPhase(run.plan, run.state);
  if (decision.choice === "modify") {
    const routed = decision.parts ?? routeFeedback(run, decision.feedback, [], decision.step);
    const parts = Object.fromEntries(Object.entries(routed).map(([id, text]) => [id, sanitize(text).trim()]));
    const targets = stepNodes(run.plan.phases).filter(({ id }) => Object.hasOwn(parts, id));
    const brief = fitForBrief(run, feedback ?? "", targets);
    requireAgents(run);
    await adoptCommits(run);
    await acceptEdits(run);
    await persistHeld(run, { type: "decision", choice: "modify", feedback: feedback ?? "", targets, parts, brief });
    await run.worktree.publish();
    return tell();
  }
  await adoptCommits(run);
  const isMoved = waiting.delivery && !run.state.merged &&
    await workBase(run.state.repository, run.state.head) !== run.state.shown?.change.base;
  const unchanged = !isMoved && await currentTree(run) === waiting.tree &&
    (await run.worktree.uncommittable()).length === 0;
  if (unchanged && waiting.panel.findings.length === 0) {
    const order = waiting.delivery ? await takeApproval(run, waiting, decision.delivery ?? {}) : null;
    const { branch } = run.state.repository;
    const panel = order ? approvedPanel(waiting, order, branch) : undefined;
    // An obstacle lowers a panel's confidence, and says nothing of the work.
    if (order?.branch) {
      const { shown } = run.state;
      const again = waiting.panel.blocked && shown &&
        await observedPanel(run, phase, shown, { isEdited: false, findings: [] });
      writeReport(run, approvedPanel({ ...waiting, ...again || {} }, order, branch), order.message);
    }
    run.persist({ type: "decision", choice: choice === "skip" ? choice : "approve", phase, panel });
    return tell();
  }
  if (unchanged) forgetFailures(workspaceOf(run));
  await persistHeld(run, { type: "resumed" });
  const why = unchanged ? "The findings still stand" : "The files have changed since they were shown";
  run.log("warning", `${why}, so nothing was approved. They are validated and presented again.`);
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

/** Goes on with the attempt that `name` stands for, in place of the chosen one. The run is then `running`. */
async function pick(run: Run, name: string): Promise<void> {
  const candidates = candidatesIn(run.plan, run.state)
    .map((candidate) => ({ ...candidate, step: candidate.node.step.id, agent: candidate.node.attempt ?? "" }));
  const { node, step, agent, chosen, outdated } = candidateNamed(candidates, name);
  if (chosen) throw new UsageError(`The run has the work of ${agent} already.`);
  if (outdated) {
    throw new UsageError(
      `The work before step ${step} has been revised, and the attempt of ${agent} knows nothing of that.`,
    );
  }
  await persistHeld(run, { type: "picked", node });
  run.log("info", `Step ${step} now goes on with the work of ${agent}.`);
}
