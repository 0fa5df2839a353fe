import type { Reason } from "../../agents/turn.ts";
import type { Round, Snapshot, Task } from "../../store/state.ts";

/** Begins a round. The task's first snapshot is kept for good: freshness is judged against it. */
export function openRound(task: Task, snapshot: Snapshot, reason: Reason, request: string | null): Round {
  task.first ??= snapshot;
  return task.round = {
    reason,
    request,
    snapshot,
    written: [],
    answered: false,
    open: null,
    retries: 0,
    repairs: 0,
    waited_ms: 0,
    wait_until: null,
    fallback: null,
  };
}

/**
 * The round in progress, else the one that the task is owed: its start, or a Modify. A task that was done and has no
 * feedback is owed no turn, and is only validated again.
 */
export function owedRound(task: Task, takeSnapshot: () => Snapshot): Round {
  if (task.round) return task.round;
  const again = task.first !== null;
  const round = openRound(task, takeSnapshot(), again ? "modify" : "start", task.feedback);
  round.answered = again && task.feedback === null;
  task.feedback = null;
  return round;
}
