import { UsageError } from "../../errors.ts";
import { describeAnswer } from "../../run/brief.ts";
import { stepsOf } from "../../run/pipeline.ts";
import { untoldAnswers } from "../../run/questions.ts";
import { nodeState } from "../../run/state.ts";
import { currentPhase, isSettled, leavesOf, openTaskOf, type StepNode, stepNodes } from "../../run/tree.ts";
import { kindOf, type StoredRun } from "../../steps/kinds.ts";
import { post, waitingMessages } from "../../store/inbox.ts";
import { oneLine, sanitize } from "../../text/sanitize.ts";
import type { Run } from "../run.ts";

/**
 * Leaves `text` for the agent that is at work, or was when the run stopped, and returns the ids of those told. It needs
 * no lock. Throws `UsageError` if there is none, or if several steps are at work and none is `named`.
 */
export function steer(run: StoredRun, said: string, named: string | undefined): string[] {
  const text = sanitize(said).trim();
  if (text === "") throw new UsageError("The text is empty. Say what the agent should do.");
  const all = listeners(run);
  const ids = [...new Set(all.map(({ step }) => step.id))];
  if (all.length === 0) throw new UsageError("No agent is at work in this run, so there is none to steer.");
  const onFiles = all.filter(({ step }) => step.role !== "aside");
  const chosen = named !== undefined
    ? all.filter(({ id, step }) => id === named || step.id === named)
    : onFiles.length > 0
    ? onFiles
    : all;
  if (chosen.length === 0) throw new UsageError(`--step: "${named}" is not at work; choose ${ids.join(", ")}`);
  if (new Set(chosen.map(({ step }) => step)).size > 1) {
    throw new UsageError(`Several steps are at work. Choose one with --step: ${ids.join(", ")}`);
  }
  for (const { id } of chosen) post(run.dir, { to: id, text });
  return chosen.map(({ id }) => id);
}

/** Whether a message or an answer waits for a node. */
export function hasSteering(run: Run, { id }: StepNode): boolean {
  return untoldAnswers(run.state, id).length > 0 || waitingMessages(run.dir).some(({ to }) => to === id);
}

/** Makes the answers and messages that wait for a node part of its round. */
export function takeSteering(run: Run, node: StepNode): void {
  for (const question of untoldAnswers(run.state, node.id)) {
    run.persist({ type: "steered", node, text: describeAnswer(question), question: question.id });
  }
  const messages = waitingMessages(run.dir).filter(({ to }) => to === node.id);
  for (const { text, taken } of messages) {
    run.persist({ type: "steered", node, text });
    taken();
    run.log("info", `Step ${node.id} is steered: ${oneLine(text)}`);
  }
}

/** Says which messages came after their steps had ended, so that none is lost unseen. */
export function reportLateSteering(run: Run): void {
  for (const { to, text, taken } of waitingMessages(run.dir)) {
    run.log("warning", `Step ${to} had ended before it could be told this. Send it with Modify: ${text}`);
    taken();
  }
}

/**
 * The steps and items with an agent that have begun and not ended; else the one that comes next, if it has an agent.
 * Attempts at the same step that have yet to begin listen too.
 */
function listeners({ pipeline, plan, state }: StoredRun): StepNode[] {
  const talkers = new Set(stepsOf(pipeline).filter((step) => kindOf(step).brief).map(({ id }) => id));
  const open = stepNodes([currentPhase(plan, state)]).flatMap((node) => leavesOf(state, node))
    .filter((node) => !isSettled(state, node) && !openTaskOf(state, node));
  const begun = open.filter(({ id }) => ["running", "failed"].includes(nodeState(state, id).progress.is));
  const due = begun.length > 0 ? begun : open.slice(0, 1);
  const isLaterAttempt = ({ id, step, attempt }: StepNode): boolean =>
    attempt !== undefined && nodeState(state, id).progress.is === "pending" && due.some((other) => other.step === step);
  return open.filter((node) => talkers.has(node.step.id) && (due.includes(node) || isLaterAttempt(node)));
}
