import { join } from "node:path";
import type { Finding } from "../../contracts/contract.ts";
import { measureMetric } from "../../contracts/sections.ts";
import { inOrder } from "../../contracts/validate.ts";
import { regressions, type Report } from "../../evidence/report.ts";
import { ABSENT, changesBetween, diffStat, isRunDocument, sourceDiffers } from "../../git/changes.ts";
import { startOn } from "../../git/commits.ts";
import { workBase } from "../../git/repository.ts";
import type { Observations } from "../../panel/evidence.ts";
import { panelOf } from "../../panel/panel.ts";
import { candidatesIn } from "../../run/contest.ts";
import type { PlannedCommit } from "../../run/delivery.ts";
import type { Panel } from "../../run/panel.ts";
import { placeholdersIn } from "../../run/pipeline.ts";
import { isRevisionDue } from "../../run/questions.ts";
import { nodeState } from "../../run/state.ts";
import {
  begunIn,
  DELIVERY,
  leavesOf,
  phaseNode,
  phasesUnderReview,
  type PlannedPhase,
  stepNodes,
} from "../../run/tree.ts";
import { declaredChecks, traitsOf } from "../../steps/kinds.ts";
import { folderName, keptFolder } from "../../store/folders.ts";
import { filesUnder, namesIn } from "../../system/files.ts";
import { projectTests } from "../../verify/check.ts";
import { survivorsScan } from "../../verify/mutation.ts";
import { propose } from "../delivery/options.ts";
import { flaggedSecrets, pushRisks } from "../delivery/publish.ts";
import { fitToShow, type Run } from "../run.ts";
import { takeAnswers } from "../turns/questions.ts";
import { setUpChanged } from "../workspace/checkouts.ts";
import { markersLeft } from "../workspace/conflicts.ts";
import { refreshTasks } from "../workspace/plan_file.ts";
import { persistHeld } from "../workspace/refs.ts";
import { needsSetUp } from "../workspace/setup.ts";
import { releaseSpares } from "../workspace/temporary.ts";
import {
  changeOf,
  checksFor,
  checkVault,
  mergedChange,
  projectTestCommand,
  reportFilesFor,
  verifyChange,
} from "../workspace/verification.ts";
import { commitAfterHead, currentTree, declaredFiles, headTree, writeFiles } from "../workspace/worktree.ts";
import { followRenames } from "./feedback.ts";

// The end of a phase: verifies the worktree as it is, accepts the person's edits if they break nothing, and presents.

/** How often checks may change the worktree's files before they are given a checkout of their own. */
const MOST_ROUNDS = 2;

/** Leaves the run waiting at the checkpoint that ends `phase`. With `gatesOnly`, it goes on unless a gate is breached. */
export async function present(run: Run, phase: PlannedPhase, gatesOnly: boolean): Promise<void> {
  const { worktree } = run;
  checkVault(run);
  worktree.changed();
  const unfit = await worktree.uncommittable(run.state.unvalidated_since ?? run.state.head);
  const isEdited = run.state.unvalidated_since !== null || unfit.length > 0 ||
    await currentTree(run) !== await headTree(run);
  if (isEdited) run.apply({ type: "merged", merged: null });
  if (isEdited && await needsNewSetUp(run)) await setUpChanged(run, worktree, phase.id);
  const verified = await verifyWorktree(run, phase);
  const report = phase.id === DELIVERY ? await withSurvivors(run, verified, isEdited) : verified;
  await releaseSpares(run);
  const markers = await markersLeft(run, worktree);
  const findings = markers.length > 0 || !isEdited
    ? markers
    : inOrder([...brokenBy(run.state.shown, report), ...unfit]);
  const tree = await currentTree(run);
  await followRenames(run);
  if (!isEdited) takeAnswers(run);
  if (!isEdited && isRevisionDue(run.plan, run.state)) return;
  if (findings.length === 0) {
    const head = await commitAfterHead(run, tree, isEdited ? "Edits by the reviewer" : "Changes made by checks");
    run.apply({ type: "accepted", head, validated: isEdited || undefined });
  }
  if (findings.length === 0) refreshTasks(run);
  run.apply({ type: "verified", report, isAccepted: findings.length === 0 });
  const { panel, commit } = await observedPanel(run, phase, report, { isEdited, findings });
  const delivery = phase.id === DELIVERY;
  if (gatesOnly && findings.length === 0 && !panel.gates.some(({ breached }) => breached)) {
    await persistHeld(run, { type: "passed", phase });
  } else {
    await persistHeld(run, {
      type: "presented",
      waiting: {
        checkpoint: phase.checkpoint ?? 0,
        delivery,
        choices: delivery ? ["approve", "modify", "reject"] : ["approve", "modify", "skip", "abort"],
        presentation: run.state.presentations + 1,
        tree,
        commit,
        push_risks: commit && await pushRisks(run, commit.remote, flaggedSecrets(panel.flags)),
        presented_at: new Date().toISOString(),
        panel,
      },
    });
  }
  if (findings.length === 0) await worktree.publish();
}

/** The panel for a report, and at Delivery the commit that it proposes. */
export async function observedPanel(
  run: Run,
  phase: PlannedPhase,
  report: Report,
  { isEdited, findings }: Pick<Observations, "isEdited" | "findings">,
): Promise<{ panel: Panel; commit?: PlannedCommit }> {
  const { plan, state, state: { repository }, worktree } = run;
  const { change } = report;
  const phases = phasesUnderReview(plan, state, phase);
  const atDelivery = phase.id === DELIVERY;
  const began = phases.map((phase) => nodeState(state, phaseNode(phase).id).began).find(Boolean) ?? state.head;
  const [from, to] = atDelivery
    ? [change.base, change.tree]
    : [await startOn(repository, began, change.base), change.working];
  const pathsBetween = async (a: string, b: string): Promise<string[]> =>
    (await changesBetween(repository, a, b)).map(({ path }) => path).filter((path) => !isRunDocument(path));
  const paths = await pathsBetween(change.base, change.working);
  const source = await diffStat(repository, from, to, (path) => !isRunDocument(path));
  const commit = atDelivery ? await propose(run) : undefined;
  const panel = panelOf(report, run, phase, {
    source,
    whole: atDelivery ? source : await diffStat(repository, from, to),
    paths,
    documents: repository.review
      ? (await changesBetween(repository, change.base, change.tree)).map(({ path }) => path).filter(isRunDocument)
      : [],
    artifacts: declaredFiles(run, phases, worktree.dir),
    metrics: declaredMetrics(run),
    changedSince: await changedSinceOpinions(run, phases, paths),
    uncommitted: uncommittedFiles(run),
    ignored: atDelivery ? await pathsBetween(change.tree, change.working) : [],
    leftovers: worktree.leftovers,
    commit,
    isEdited,
    findings: fitToShow(run, findings),
  });
  const cleaned = (_key: string, value: unknown): unknown => typeof value === "string" ? run.clean(value) : value;
  return { panel: { ...JSON.parse(JSON.stringify(panel), cleaned), artifacts: panel.artifacts }, commit };
}

/** Commands run in the worktree, whose set-up may not fit source that a person has edited. */
async function needsNewSetUp(run: Run): Promise<boolean> {
  const { repository, unvalidated_since, head } = run.state;
  return needsSetUp(run) && declaredChecks(run).some(({ is }) => is === "command") &&
    await sourceDiffers(repository, unvalidated_since ?? head, await currentTree(run));
}

/** Verifies the worktree's files, or their merge with a target that has moved, and brings the written reports up to date. */
async function verifyWorktree(run: Run, phase: PlannedPhase): Promise<Report> {
  const { worktree, state: { head, merged } } = run;
  for (let round = 0;; round++) {
    const tree = await currentTree(run);
    const own = await changeOf(run, tree, head, worktree);
    const change = merged ? await mergedChange(run, merged, own) : own;
    const checks = await checksFor(run, change, { step: phase.id, head });
    const checkout = merged || round === MOST_ROUNDS ? undefined : worktree;
    const report = await verifyChange(run, phase.id, change, checks, { checkout });
    await writeFiles(worktree, reportFilesFor(run, report));
    if (round === MOST_ROUNDS || await currentTree(run) === tree) return report;
  }
}

/**
 * Adds the lines that no test holds. Nobody should wait for a new search after an edit, or when the target has moved:
 * then those that were shown stay, as far as their files are the same.
 */
async function withSurvivors(run: Run, report: Report, isEdited: boolean): Promise<Report> {
  const { state: { repository, shown, merged, sandboxed }, settings: { limits, workspace } } = run;
  const { change, results } = report;
  const earlier = shown?.results.find(({ survivors }) => survivors);
  if (shown && earlier && (isEdited || merged || shown.change.tree === change.tree)) {
    const changed = new Set((await changesBetween(repository, shown.change.tree, change.tree)).map(({ path }) => path));
    const survivors = earlier.survivors?.filter(({ path }) => !changed.has(path));
    return { change, results: [...results, { ...earlier, survivors }] };
  }
  const command = projectTestCommand(run);
  if (
    !limits.mutation || command === undefined || !results.some(({ held }) => held && held !== "no" && held !== "sealed")
  ) {
    return report;
  }
  const owner = { step: DELIVERY, item: null };
  const scan = survivorsScan({ tests: workspace.tests, sandboxed }, limits.mutation, owner);
  const found = await verifyChange(run, DELIVERY, change, [projectTests(command, owner), scan]);
  return { change, results: [...results, ...found.results.filter(({ survivors }) => survivors)] };
}

/** The findings that stand against edits: those of each contract, command and test that is worse than it was shown. */
function brokenBy(shown: Report | null, report: Report): Finding[] {
  const findings = regressions(shown ?? { results: [] }, report)
    .flatMap((it) => it.is === "finding" ? [it.finding] : it.is === "test" ? it.result.findings : []);
  return [...new Map(findings.map((finding) => [JSON.stringify(finding), finding])).values()];
}

/** The `metrics` of the steps that have run. Those of a `for_each` step are added up over its items' files. */
function declaredMetrics(run: Run): Observations["metrics"] {
  const ran = stepNodes(run.plan.phases).filter(({ id }) => nodeState(run.state, id).progress.is === "done");
  return ran.flatMap((node) => {
    const metrics = [
      ...leavesOf(run.state, node).flatMap((leaf) => run.stepOf(leaf).metrics),
      // These hold even where `for_each` matched nothing.
      ...run.stepOf(node).metrics.filter(({ path }) => placeholdersIn(path).length === 0),
    ];
    const totals = new Map<string, number | null>();
    for (const metric of new Map(metrics.map((metric) => [`${metric.label}\0${metric.path}`, metric])).values()) {
      const [sum = null, value] = [totals.get(metric.label), measureMetric(run.worktree.dir, metric)];
      totals.set(metric.label, value === null ? sum : (sum ?? 0) + value);
    }
    return [...totals].map(([label, value]) => ({ phase: node.phase.id, label, value }));
  });
}

/** For each review or concern, the files changed since: source if the step saw any, and otherwise the run's documents. */
async function changedSinceOpinions(
  run: Run,
  phases: PlannedPhase[],
  paths: string[],
): Promise<Record<string, string[]>> {
  const { state, state: { repository } } = run;
  const changed: Record<string, string[]> = {};
  const own = new Set(paths);
  for (const node of begunIn(state, phases)) {
    const { progress, concerns } = nodeState(state, node.id);
    const hasOpinion = concerns.length > 0 || traitsOf(run.stepOf(node)).ownCheckout === "head";
    if (progress.is !== "done" || !hasOpinion) continue;
    const since = await changesBetween(repository, progress.to, await currentTree(run));
    const sawSource = since.length > 0 &&
      await sourceDiffers(repository, await workBase(repository, progress.to), progress.to);
    changed[node.id] = since.filter(({ path, oldMode }) =>
      sawSource ? own.has(path) : isRunDocument(path) && oldMode !== ABSENT
    )
      .map(({ path }) => path);
  }
  return changed;
}

/** The files that someone has written and that no commit holds. Those of an attempt that lost do not count. */
function uncommittedFiles({ dir, plan, state, settings, worktree }: Run): Observations["uncommitted"] {
  const kept = keptFolder(dir);
  const ofLosers = candidatesIn(plan, state).flatMap(({ node, chosen }) => chosen ? [] : folderName(node.id));
  const ofLanes = namesIn(kept).filter((name) => !ofLosers.includes(name)).flatMap((name) =>
    filesUnder(join(kept, name))
  );
  return [...new Set([...worktree.uncommitted, ...ofLanes])].map((path) => ({
    path,
    isCopied: settings.workspace.copy.some((copied) => path === copied || path.startsWith(`${copied}/`)),
  }));
}
