import type { Choice, State } from "../../store/state.ts";

const STATUS = {
  approve: "approved",
  modify: "modified",
  skip: "skipped",
  abort: "aborted",
  reject: "rejected",
} as const;

/** Puts a decision at the top of a checkpoint's record, and the one before it into its history. */
export function recordDecision(state: State, checkpoint: number, choice: Choice, feedback: string | null = null): void {
  const { history = [], ...previous } = state.checkpoints[checkpoint] ?? {};
  state.checkpoints[checkpoint] = {
    status: STATUS[choice],
    feedback,
    decided_at: new Date().toISOString(),
    history: checkpoint in state.checkpoints ? [...history, previous] : [],
  };
}
