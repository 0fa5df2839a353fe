import type { Finding } from "../../contracts/contract.ts";
import { matches } from "../../contracts/glob.ts";
import { inOrder, validateArtifacts } from "../../contracts/validate.ts";
import { changesBetween, isRunDocument } from "../../git/changes.ts";
import { makeCommit } from "../../git/commits.ts";
import type { PhaseState } from "../../store/state.ts";
import { forgetMergedResult } from "../delivery/approval.ts";
import { accept, currentTree } from "../history.ts";
import { adopt, isMeasured, measure, writeReports } from "../measure.ts";
import { assignmentsOf, nearestAuthoredPhase, stepsOf } from "../progress.ts";
import type { Run } from "../run.ts";
import { leavingByproducts } from "../setup.ts";
import { testCommand } from "../step/brief.ts";
import { runChecks, runOpenTests } from "../step/checks.ts";

const MESSAGE = "Edits by the reviewer";

/**
 * Validates what the person has changed at a checkpoint: every artifact that they touched, the checks of the work under
 * review, and the tests if they touched the source. Valid edits are accepted; otherwise they stay as they are.
 */
export async function reviewEdits(run: Run, phase: PhaseState): Promise<Finding[]> {
  const { state, pipeline, worktree } = run;
  const changes = changesBetween(state.repository, state.head, currentTree(run));
  const done = stepsOf(state.phases).filter(({ status }) => status === "done");
  const touched = done.flatMap((step) => assignmentsOf(pipeline, step)).flatMap(({ spec }) => spec.contract.artifacts)
    .filter((artifact) => changes.some(({ path }) => matches(artifact.path, path)));
  const findings = [...validateArtifacts(worktree.dir, touched, null).findings, ...worktree.uncommittable(changes)];

  await leavingByproducts(run, async () => {
    for (const step of new Set([...nearestAuthoredPhase(state, phase)?.steps ?? [], ...phase.steps])) {
      for (const assignment of assignmentsOf(pipeline, step)) {
        findings.push(...(await runChecks(run, assignment, { dir: worktree.dir, step: step.id })).findings);
      }
    }
    const test = testCommand(run);
    if (!state.build || test === undefined || changes.every(({ path }) => isRunDocument(path))) return;
    const open = await runOpenTests(run, test, { dir: worktree.dir, step: phase.id });
    findings.push(...open.findings);
    if (open.findings.length === 0) state.build.open_tests = open.counts;
  });
  if (findings.length > 0) return inOrder(findings);

  const tree = currentTree(run);
  const stale = state.measurement !== null && !isMeasured(run, tree);
  const measured = stale && await measure(run, makeCommit(state.repository, tree, [state.head], MESSAGE), phase.id);
  accept(run, tree, MESSAGE);
  forgetMergedResult(state);
  if (measured) {
    adopt(run, { ...measured, commit: state.head });
    accept(run, writeReports(run), "Gap reports");
  }
  return [];
}
