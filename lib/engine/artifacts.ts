import type { Pipeline } from "../config/pipeline.ts";
import { escapeGlob, expand } from "../contracts/glob.ts";
import { DISPUTE_FILE } from "../seal/dispute.ts";
import { GAP_REPORT_JSON, GAP_REPORT_MARKDOWN } from "../seal/gap_report.ts";
import type { PhaseState, State } from "../store/state.ts";
import { assignmentsOf, stepsOf } from "./progress.ts";

const OWN_FILES: Record<string, string[]> = {
  validate: [GAP_REPORT_MARKDOWN, GAP_REPORT_JSON],
  harden: [DISPUTE_FILE, GAP_REPORT_MARKDOWN, GAP_REPORT_JSON],
};

/** The files under `root` that the started steps of these phases declare, or that Gatehouse writes for them. */
export function declaredFiles(
  { state, pipeline }: { state: State; pipeline: Pipeline },
  phases: PhaseState[],
  root: string = state.worktree_path,
): string[] {
  const started = stepsOf(phases).filter(({ status, first }) => status !== "pending" || first !== null);
  const patterns = started.flatMap((step) => [
    ...assignmentsOf(pipeline, step).flatMap(({ spec }) => spec.contract.artifacts.map(({ path }) => path)),
    ...(OWN_FILES[step.kind] ?? []).map(escapeGlob),
  ]);
  return [...new Set([...new Set(patterns)].flatMap((pattern) => expand(root, pattern)))];
}
