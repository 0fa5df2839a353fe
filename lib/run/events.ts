import type { Ending, Usage } from "../agents/turn.ts";
import type { Finding } from "../contracts/contract.ts";
import type { Choice } from "./panel.ts";
import type { Reason } from "./progress.ts";
import type { RunStatus } from "./status.ts";

/** One line of the checklist that a validation goes through. */
export interface Checked {
  /** An artifact's path, or a check's command. */
  label: string;
  type: "artifact" | "check";
  ok: boolean;
}

/** What happened, without the time. `step` is a step's id, followed by `:path` for an item of `for_each`. */
export type EventBody =
  | { type: "phase"; phase: string; name: string; skipped?: true }
  | { type: "step"; step: string; status: "running" | "done" | "skipped" | "failed" }
  /** `step` sends work back `to` an earlier one, for the `attempt`th time `of` those that it may. */
  | { type: "rework"; step: string; to: string; attempt: number; of: number }
  /** `attempt` of `of` counts retries or repairs; both are 0 for other reasons. */
  | { type: "turn"; step: string; turn: number; reason: Reason; agent: string; attempt: number; of: number }
  | { type: "text"; step: string; text: string }
  | { type: "tool"; step: string; name: string; detail: string }
  /** A command of the agent's ended with this status. `name` and `detail` repeat its `tool` event. */
  | { type: "exit"; step: string; name: string; detail: string; code: number }
  | { type: "file"; step: string; path: string }
  | ({ type: "usage"; step: string } & Usage)
  /** `detail` is the cause of a cutoff or a wait, a fatal ending's message, or "unconfirmed" for such a finish. */
  | { type: "ending"; step: string; ending: Ending["kind"]; detail: string; produced: boolean }
  /** `fresh` of `artifacts` files are fresh. `findings` holds the first 50 of `total`. */
  | {
    type: "validation";
    step: string;
    artifacts: number;
    fresh: number;
    total: number;
    findings: Finding[];
    checklist: Checked[];
  }
  /** A rate limit is waited out. */
  | { type: "wait"; step: string; until: string }
  /** A shell command starts: set-up, a `run` step, a check or the project tests. */
  | { type: "command"; step: string; command: string }
  /** A command is slow, or was. `lines` are the last few that it has printed since its previous such event. */
  | { type: "progress"; step: string; command: string; elapsed_ms: number; lines: string[]; ended: boolean }
  | { type: "gap"; step: string; gap_score: number; failed: number; total: number }
  /** The agent goes on with the first option. */
  | { type: "question"; step: string; id: number; question: string; options: string[] }
  | { type: "answer"; id: number; answer: string }
  | { type: "notice"; level: "info" | "warning"; message: string }
  | { type: "decision"; checkpoint: number; choice: Choice; feedback: string | null }
  /** The run's status changed. `checkpoint` is set when it waits, `message` when it failed. */
  | { type: "status"; status: RunStatus["status"]; checkpoint: number | null; message: string | null };

/** One line of `events.jsonl`, and of `--json`. Readers ignore types and fields that they do not know. */
export type RunEvent = EventBody & { at: string };
