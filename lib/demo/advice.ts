import type { RunStatus } from "../run/status.ts";

/** What the demo invites the person to try at the checkpoint that waits; null where it has nothing to suggest. */
export function demoAdvice({ waiting, checkpoints }: RunStatus): string | null {
  if (!waiting) return null;
  const key = waiting.checkpoint <= 2 ? "v" : "d";
  if (checkpoints[waiting.checkpoint]?.status === "modified") {
    return `Press ${key} to see what came of your feedback, or 1 to approve.`;
  }
  if (waiting.panel.flags.some(({ kind }) => kind === "concern")) {
    return "Try it: d opens the diff, n finds the concern, c comments, and 2 sends.";
  }
  return waiting.checkpoint === 1
    ? "Try it: v opens the PRD, n finds its open question, c answers, and 2 sends."
    : null;
}
