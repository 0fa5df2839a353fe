import type { Detail } from "../evidence/evidence.ts";
import { obstacleOf } from "../panel/evidence.ts";
import { detailsOf } from "../panel/panel.ts";
import { questionStatus } from "../run/brief.ts";
import { candidatesIn, droppedOut } from "../run/contest.ts";
import { feedbackTakers } from "../run/invalidate.ts";
import { roundOf } from "../run/progress.ts";
import { questionsIn } from "../run/questions.ts";
import { clockOf, nodeState, type State } from "../run/state.ts";
import { FORMAT_VERSION, type PhaseStatus, type RunStatus, type StepStatus } from "../run/status.ts";
import { tasksIn } from "../run/tasks.ts";
import {
  currentPhase,
  isBehind,
  leavesOf,
  openTaskOf,
  phaseNode,
  phasesUnderReview,
  type PlannedPhase,
  type StepNode,
  stepNodes,
  subtreeOf,
} from "../run/tree.ts";
import { evidenceIn, type StoredRun } from "../steps/kinds.ts";
import { folderName, placesOf } from "./folders.ts";

/** The ids of the steps that take feedback now, and of the attempts that have dropped out of a contest. */
interface Roles {
  takers: Set<string>;
  dropped: string[];
}

/** The status of a run whose state was stored at the time `updated_at`. */
export function statusOf(run: StoredRun, updated_at: string): RunStatus {
  const { dir, pipeline, plan, state } = run;
  const { run_id, goal, repository, skip_all, checkpoints, usage, sandboxed, created_at, agent, head } = state;
  const { status } = state;
  const evidence = evidenceIn(run, state).map(({ evidence }) => evidence);
  const phase = currentPhase(plan, state);
  const began = phasesUnderReview(plan, state, phase).map((phase) => nodeState(state, phaseNode(phase).id).began);
  const takers = new Set(status.is === "waiting" ? feedbackTakers(plan, state).map(({ id }) => id) : []);
  const dropped = droppedOut(plan, state);
  // After an update with conflicts, what is new to the person is their resolution.
  const since = state.update?.resolver ? state.update.tree : state.last_seen_tree;
  return {
    version: FORMAT_VERSION,
    run_id,
    goal,
    mode: pipeline.name,
    status: status.is,
    ...placesOf(dir),
    repository,
    current_phase: phase.id,
    skip_all,
    gap_score: evidence.findLast(({ metrics }) => metrics?.gap_score !== undefined)?.metrics?.gap_score ?? null,
    queue: state.queue,
    waiting: status.is === "waiting" ? status.waiting : null,
    checkpoints,
    questions: questionsIn(state).map(questionStatus),
    tasks: tasksIn(plan, state).map(({ id, number, title, progress }) => {
      const { from = null, to: commit = null } = progress.is === "done" ? progress : {};
      return { id, number, title, status: progress.is, from, commit };
    }),
    failure: status.is === "failed" ? status.failure : null,
    usage,
    delivery: deliveryStatus(state),
    last_commit: "last_commit" in status ? status.last_commit : null,
    sandboxed,
    created_at,
    updated_at,
    ...clockOf(state),
    agent,
    phases: plan.phases.map((phase, index) =>
      phaseStatus(run, phase, pipeline.phases[index]?.name ?? "Delivery", { takers, dropped })
    ),
    details: [...detailsOf(run, evidence), ...deliveryDetails(state)],
    remarks: evidence.flatMap(({ remarks = [] }) => remarks),
    candidates: candidatesIn(plan, state)
      .map(({ node, ...candidate }) => ({ step: node.step.id, agent: node.attempt ?? "", ...candidate })),
    has_exhibits: evidence.some(({ disputed }) => disputed),
    diff_from: { phase: began.find((commit) => commit !== null) ?? head, since },
    lanes: stepNodes([phase]).flatMap((node) => subtreeOf(state, node))
      .filter(({ id, step }) => Object.hasOwn(state.lanes, id) && !step.contest)
      .map(({ id }) => ({ ...state.lanes[id], checkout: folderName(id) })),
    head,
  };
}

function phaseStatus(run: StoredRun, phase: PlannedPhase, name: string, roles: Roles): PhaseStatus {
  const { state } = run;
  const { progress: { is }, elapsed_ms, running_since } = nodeState(state, phaseNode(phase).id);
  const isOver = state.status.is === "delivered" || isBehind(state, phase);
  const status = is === "skipped" ? is : isOver ? "done" : is === "done" ? "running" : is;
  const steps = stepNodes([phase]).map((node) => stepStatus(run, node, status === "skipped", roles));
  return { id: phase.id, name, checkpoint: phase.checkpoint, status, elapsed_ms, running_since, steps };
}

function stepStatus(
  { plan, state }: StoredRun,
  node: StepNode,
  skipped: boolean,
  { takers, dropped }: Roles,
): StepStatus {
  const { progress, elapsed_ms, running_since, turns, usage, items, tasks, reworks } = nodeState(state, node.id);
  const ids = leavesOf(state, node).map(({ id }) => id).filter((id) => !dropped.includes(id));
  const leaves = ids.map((id) => nodeState(state, id));
  const that = (...are: string[]): number => leaves.filter(({ progress }) => are.includes(progress.is)).length;
  const objects = leaves.some(({ progress }) => progress.is === "done" && progress.change_request !== null);
  const hasParts = items !== null || (progress.is === "running" && leaves.length > 1 && !tasks);
  const task = progress.is === "running" ? openTaskOf(state, node)?.task : undefined;
  return {
    id: node.id,
    status: skipped ? "skipped" : that("failed") > 0 ? "failed" : objects ? "running" : progress.is,
    elapsed_ms,
    running_since,
    turns,
    usage,
    marks: [...new Set(leaves.flatMap(({ marks }) => marks))].filter((mark) => mark !== "warned"),
    items: hasParts ? { done: that("done", "skipped"), running: that("running"), total: leaves.length } : null,
    task: task && { number: task.number, of: tasks?.at(-1)?.number ?? 0 },
    rework: node.step.onFail !== null && reworks > 0 ? { attempt: reworks, of: plan.limits.rework } : null,
    waits: leaves.flatMap((leaf, index) => {
      const until = leaf.progress.is === "running" && roundOf(leaf)?.wait_until;
      return until ? [{ step: ids[index], until }] : [];
    }),
    feedback: !takers.has(node.id) ? null : node.step.role === "author" ? "usual" : "named",
  };
}

function deliveryStatus({ delivery, order, merged, shown }: State): RunStatus["delivery"] {
  const commit = delivery.is === "landed" ? delivery.commit : null;
  return {
    commit,
    from: commit && order?.commits ? shown?.change.base : undefined,
    branch: commit && (order?.branch ?? null),
    remote: delivery.is === "landed" && delivery.pushed ? order?.remote ?? null : null,
    no_commit: order?.no_commit === "unwanted" || undefined,
    obstacle: delivery.is === "unapproved" ? delivery.obstacle : null,
    message_refused: delivery.is === "unapproved" && delivery.message_refused === true,
    checked_on: merged?.base ?? null,
  };
}

function deliveryDetails(state: State): Detail[] {
  const message = state.status.is === "waiting" ? state.status.waiting.commit?.message : null;
  return Object.entries({ "Delivery": obstacleOf(state), "Commit message": message })
    .flatMap(([title, text]) => text ? [{ title, entries: [{ text, is: "quote" }] }] : []);
}
