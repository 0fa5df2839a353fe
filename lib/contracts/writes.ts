import type { Contract, Finding } from "./contract.ts";
import { matches } from "./glob.ts";

/** A finding for each changed path outside `writes`. A folder's name allows all in it, and artifacts are always allowed. */
export function checkWrites({ writes, artifacts }: Contract, changedPaths: string[]): Finding[] {
  if (writes === undefined) return [];
  const allowed = [...writes.flatMap((glob) => [glob, `${glob}/**`]), ...artifacts.map((artifact) => artifact.path)];
  const limit = writes.length > 0 ? writes.join(", ") : "its artifacts";
  const message = `this step may change only ${limit}; undo this change`;
  return changedPaths
    .filter((path) => !allowed.some((glob) => matches(glob, path)))
    .map((path) => ({ path, line: null, rule: "writes", message }));
}
