import { condensed } from "../evidence/report.ts";
import { droppedOut, picked } from "./contest.ts";
import { invalidate } from "./invalidate.ts";
import type { Choice, Panel, Waiting } from "./panel.ts";
import { clockStopped, type NodeState, type Round } from "./progress.ts";
import { sendAnswers, withAnswer, withDirection, withFeedback, withoutBriefOf } from "./questions.ts";
import { clockOf, type State, withClocksSet, withEachNode, withMerge, withNode } from "./state.ts";
import type { RunTransition } from "./transition.ts";
import { leavesOf, type Plan, type PlannedPhase, stepNodes } from "./tree.ts";

const UNAPPROVED = { is: "unapproved", obstacle: null } as const;
const DECIDED = {
  approve: "approved",
  modify: "modified",
  skip: "skipped",
  abort: "aborted",
  reject: "rejected",
} as const;

/** The state after something has happened to the run as a whole, at the time `at`. */
export function reduceRun(plan: Plan, state: State, change: RunTransition, at: string): State {
  switch (change.type) {
    case "prepared":
      return { ...state, prepared: true, head: change.head };
    case "unprepared":
      return { ...state, prepared: false };
    case "reset":
      return { ...state, reset: null };
    case "unconfined":
      return { ...state, sandboxed: false };
    case "refused":
      return { ...state, refused_hosts: [...state.refused_hosts, change.host] };
    case "rebased":
      return {
        ...state,
        repository: { ...state.repository, base: change.base },
        stacked: change.stacked,
        head: change.base,
        reset: "before-resume",
      };
    case "accepted": {
      const { head, validated, merge } = change;
      if (validated === undefined) return { ...state, head };
      return {
        ...merge ? withMerge(state, merge) : state,
        head,
        merged: null,
        unvalidated_since: validated ? null : state.unvalidated_since ?? state.head,
      };
    }
    case "verified": {
      const report = condensed(change.report);
      return { ...state, results: report.results, shown: change.isAccepted ? report : state.shown };
    }
    case "passed": {
      const { id, checkpoint } = change.phase;
      return { ...withDecision(state, checkpoint, { choice: "skip" }, at), passed: [...state.passed, id] };
    }
    case "presented":
      return {
        ...state,
        status: { is: "waiting", waiting: timed(change.waiting, clockStopped(clockOf(state), at).elapsed_ms) },
        queue: null,
        presentations: change.waiting.presentation,
      };
    case "decision":
      return decided(plan, state, change, at);
    case "answered":
      return withAnswer(state, change.question, change.text);
    case "overruled":
      return withClocksSet(withFeedback(plan, state, {}, ""), at);
    case "rewound":
      return rewound(plan, state, change.phase, change.head);
    case "picked":
      return withClocksSet(picked(plan, answered(state), change.node), at);
    case "resumed": {
      const dropped = droppedOut(plan, state);
      const going = running(withEachNode(state, (node, id) => dropped.includes(id) ? {} : resumed(node, at)));
      return withClocksSet(state.queue === null ? going : { ...going, status: { is: "queued" } }, at);
    }
    case "admitted":
      return withClocksSet({ ...running(state), queue: { after: null, admitted: true } }, at);
    case "imported":
      return imported(state, change.retargeted);
    case "rested": {
      const { status } = change;
      return withClocksSet({ ...state, status, queue: status.is === "interrupted" ? state.queue : null }, at);
    }
    case "merged":
      return { ...state, merged: change.merged };
    case "hooked":
      return {
        ...state,
        head: change.head,
        merged: null,
        hooked: change.tree,
        unvalidated_since: state.head,
        reset: "edits",
      };
    case "updated":
      return withClocksSet(updated(plan, running(state), change), at);
    case "found":
      return { ...state, found_commands: change.commands };
    case "inherited":
      return {
        ...state,
        // What was in force when that run was approved is settled.
        questions: change.from.questions.map((it) => ({
          ...it,
          answer: it.withdrawn ? null : it.in_force,
          relied: [],
          untold: [],
        })),
        directions: change.from.directions.map((it) => ({ ...it, failing: [] })),
      };
    case "reworded":
      return { ...state, message: change.message, delivery: UNAPPROVED };
    case "ordered":
      return { ...state, order: change.order, delivery: state.delivery.is === "landed" ? state.delivery : UNAPPROVED };
    case "delivery":
      return { ...state, delivery: change.delivery };
  }
}

/** A checkpoint with the time that the run has worked until then. Delivery answers for all of that. */
function timed(waiting: Waiting, total_ms: number): Waiting {
  const duration_ms = waiting.delivery ? total_ms : waiting.panel.duration_ms;
  return { ...waiting, panel: { ...waiting.panel, duration_ms, total_ms } };
}

function decided(plan: Plan, before: State, change: Extract<RunTransition, { type: "decision" }>, at: string): State {
  const checkpoint = before.status.is === "waiting" ? before.status.waiting.checkpoint : null;
  const recorded = withDecision(before, checkpoint, change, at);
  if ("last_commit" in change) {
    return { ...recorded, queue: null, status: { is: DECIDED[change.choice], last_commit: change.last_commit } };
  }
  const hasFindings = before.status.is === "waiting" && before.status.waiting.panel.findings.length > 0;
  const state = { ...answered(recorded), update: hasFindings ? before.update : undefined };
  if (change.choice === "modify") {
    const { feedback, brief = feedback } = change;
    const ids = change.targets.map(({ id }) => id);
    const parts = change.parts ?? Object.fromEntries(ids.map((id) => [id, feedback]));
    return withClocksSet(withFeedback(plan, withDirection(sendAnswers(state), brief, ids), parts, brief), at);
  }
  if (change.phase === plan.phases.at(-1)) return { ...state, delivery: { is: "approved" } };
  return { ...state, passed: [...state.passed, change.phase.id], skip_all: state.skip_all || change.choice === "skip" };
}

/** The person has seen what came of earlier feedback, and each decision earns the steps a new budget of rework. */
function answered(state: State): State {
  return running(
    withEachNode(
      { ...state, update: undefined, revisited: [], delivery: UNAPPROVED },
      () => ({ revised: null, reworks: 0 }),
    ),
  );
}

/** Puts a decision at the top of a checkpoint's record, and the one before it into its history. */
function withDecision(
  state: State,
  checkpoint: number | null,
  { choice, feedback = null, panel }: { choice: Choice; feedback?: string | null; panel?: Panel },
  at: string,
): State {
  if (checkpoint === null) return state;
  const { history = [], panel: _, ...previous } = state.checkpoints[checkpoint] ?? {};
  const record = {
    status: DECIDED[choice],
    feedback,
    decided_at: at,
    ...state.status.is === "waiting" && (choice === "approve" || choice === "skip") &&
      { panel: panel ?? state.status.waiting.panel },
    history: checkpoint in state.checkpoints ? [...history, previous] : [],
  };
  return { ...state, checkpoints: { ...state.checkpoints, [checkpoint]: record } };
}

function running(state: State): State {
  const last_seen_tree = state.status.is === "waiting" ? state.status.waiting.tree : state.last_seen_tree;
  return { ...state, status: { is: "running" }, last_seen_tree };
}

/** Sessions, set-up and an approval do not travel. What Delivery showed holds only for the branch that it named. */
function imported(state: State, retargeted: boolean): State {
  const isStale = retargeted && state.status.is === "waiting" && state.status.waiting.delivery;
  return {
    ...withEachNode(state, () => ({ session: null })),
    status: isStale ? { is: "interrupted" } : state.status,
    queue: null,
    prepared: false,
    order: undefined,
    delivery: state.delivery.is === "unapproved" ? state.delivery : UNAPPROVED,
  };
}

/** Only a failure earns a new budget. A provider that was waited for is asked again at once. */
function resumed({ progress }: NodeState, at: string): Partial<NodeState> {
  if (progress.is !== "running" && progress.is !== "failed") return {};
  const { from, round } = progress;
  if (progress.is === "running") return { progress: { ...progress, round: round && afterWait(round, at) } };
  if (round === null) return { progress: { is: "pending" }, reworks: 0 };
  const renewed = { ...round, retries: 0, repairs: 0, waited_ms: 0, wait_until: null, fallback: null };
  return { progress: { is: "running", from, round: renewed }, reworks: 0 };
}

/** Only the time really waited counts. */
function afterWait(round: Round, at: string): Round {
  const left = round.wait_until === null ? 0 : Math.max(0, Date.parse(round.wait_until) - Date.parse(at));
  return { ...round, waited_ms: Math.max(0, round.waited_ms - left), wait_until: null };
}

function rewound(plan: Plan, before: State, phase: PlannedPhase, head: string): State {
  const undone = plan.phases.slice(plan.phases.indexOf(phase));
  const [first] = stepNodes(undone);
  const emptied = withoutBriefOf(first ? invalidate(plan, before, [first], null) : before, stepNodes(undone));
  const state = withEachNode(emptied, () => ({ reworks: 0, sent_back: undefined }));
  const standing = Object.entries(state.checkpoints)
    .filter(([number]) => !undone.some(({ checkpoint }) => checkpoint === Number(number)));
  return {
    ...state,
    status: { is: "interrupted" },
    head,
    reset: "rewind",
    unvalidated_since: null,
    passed: state.passed.filter((id) => !undone.some((phase) => phase.id === id)),
    checkpoints: Object.fromEntries(standing),
    skip_all: state.skip_all && standing.some(([, { status }]) => status === "skipped"),
    last_seen_tree: null,
    revisited: [],
    merged: null,
    results: [],
    shown: null,
    update: undefined,
    delivery: UNAPPROVED,
  };
}

/**
 * The state once the target branch has been merged into the run. A clean merge is validated like a person's edits.
 * Conflicts are a request to one step.
 */
function updated(plan: Plan, before: State, change: Extract<RunTransition, { type: "updated" }>): State {
  const { head, update, resolution } = change;
  const merge = { commit: head, theirs: update.theirs, conflicts: update.conflicts };
  const state: State = {
    ...withEachNode(withMerge(before, merge), () => ({ revised: null, reworks: 0 })),
    head,
    update,
    merged: null,
    reset: "edits",
    delivery: { is: "unapproved", obstacle: null },
  };
  if (resolution === null) return { ...state, unvalidated_since: before.unvalidated_since ?? before.head };
  const { step, text } = resolution;
  const asked = invalidate(plan, state, [step], { reason: "resolve", text, follows: null });
  // Of a step's items, one resolves the conflicts. The others are only validated again.
  return leavesOf(asked, step).filter(({ id }) => id !== update.resolver)
    .reduce((state, { id }) => withNode(state, id, () => ({ request: null })), asked);
}
