import type { Finding } from "../../contracts/contract.ts";
import { matches } from "../../contracts/glob.ts";
import { inOrder, validateArtifacts } from "../../contracts/validate.ts";
import { changesBetween } from "../../git/changes.ts";
import { nearestAuthoredPhase } from "../../run/feedback.ts";
import type { PlannedPhase } from "../../run/plan.ts";
import { kindOf } from "../../steps/kinds.ts";
import { runChecks } from "../../steps/shared/checks.ts";
import { begunIn } from "../artifacts.ts";
import type { Run } from "../run.ts";
import { contextOf } from "../work/context.ts";
import { remeasure } from "../work/remeasure.ts";
import { commitAfterHead, currentTree, headTree, writeFiles } from "../worktree.ts";

const MESSAGE = "Edits by the reviewer";

/** Whether the worktree holds anything that has not been validated. */
export async function isEdited(run: Run): Promise<boolean> {
  return run.state.unvalidated_since !== null || await currentTree(run) !== await headTree(run) ||
    (await run.worktree.uncommittable()).length > 0;
}

/**
 * Validates what has been edited at a checkpoint: the checks of the work under review, every artifact that was touched,
 * and the tests if the source was. Valid edits are accepted; otherwise they stay as they are.
 */
export async function reviewEdits(run: Run, phase: PlannedPhase): Promise<Finding[]> {
  const { worktree } = run;
  // New files that are there now are the person's, and not left by the checks.
  await currentTree(run);
  const checked = await worktree.leaving(() => checksUnderReview(run, phase));
  const invalid = [...checked, ...await artifactFindings(run)];
  if (invalid.length > 0) return inOrder(invalid);

  const tree = await currentTree(run);
  const commit = await commitAfterHead(run, tree, MESSAGE);
  const { changes, findings, files } = await worktree.leaving(() => remeasure(run, { commit, checkout: worktree }));
  // The tests may have changed the files too.
  if (await currentTree(run) !== tree) findings.push(...await artifactFindings(run));
  if (findings.length > 0) return inOrder(findings);
  const head = await commitAfterHead(run, await writeFiles(worktree, files), MESSAGE);
  for (const change of changes) run.note(change);
  run.note({ type: "accepted", head, validated: true });
  return [];
}

async function checksUnderReview(run: Run, phase: PlannedPhase): Promise<Finding[]> {
  const phases = new Set([nearestAuthoredPhase(run.plan, run.state, phase) ?? phase, phase]);
  const findings: Finding[] = [];
  for (const node of begunIn(run, [...phases])) {
    findings.push(...(await runChecks(contextOf(run, node, run.worktree), run.worktree)).findings);
  }
  return findings;
}

async function artifactFindings(run: Run): Promise<Finding[]> {
  const { state: { repository, head, unvalidated_since }, plan, worktree } = run;
  const since = unvalidated_since ?? head;
  const changes = await changesBetween(repository, since, await currentTree(run));
  const touched = begunIn(run, plan.phases).map((node) => run.stepOf(node)).filter((step) => !kindOf(step).ownCheckout)
    .flatMap(({ contract }) => contract.artifacts)
    .filter((artifact) => changes.some(({ path }) => matches(artifact.path, path)));
  const { findings, warnings } = validateArtifacts(worktree.dir, touched, null);
  run.warnOnce(warnings);
  return [...findings, ...await worktree.uncommittable(since)];
}
