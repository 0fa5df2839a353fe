/** Every kind of change that is stored in `state.json`. */
export const TRANSITIONS = [
  "created",
  "prepared",
  "turn",
  "session",
  "progress",
  "ending",
  "item",
  "step",
  "cycle",
  "reset",
  "presented",
  "decision",
  "resumed",
  "commit",
  "landed",
  "rested",
] as const;
export type Transition = typeof TRANSITIONS[number];

const [wanted, nth = "1", side = "after"] = (process.env.GATEHOUSE_FAILPOINT ?? "").split(":");
let seen = 0;

/**
 * Does `store`. For crash tests, `GATEHOUSE_FAILPOINT=TRANSITION[:N[:before]]` kills the process just after, or just
 * before, it stores its Nth transition of that kind.
 */
export function withFailpoint(transition: Transition, store: () => void): void {
  const fatal = transition === wanted && ++seen === Number(nth);
  if (!fatal || side !== "before") store();
  if (fatal) process.kill(process.pid, "SIGKILL");
}
