// A review is a run whose first commit is given. This starts one, with its builder standing by.

import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { CONFIG_NAMES } from "../../config/layers.ts";
import { loadReviewConfig, loadSettings, type Overrides } from "../../config/load.ts";
import type { Settings } from "../../config/settings.ts";
import { detectCommands } from "../../config/starter.ts";
import { UsageError } from "../../errors.ts";
import { projectTestsIn } from "../../evidence/report.ts";
import { requireGit } from "../../git/git.ts";
import { findRepository, hasUncommittedChanges, type Origin, type Reviewed } from "../../git/repository.ts";
import { checkedOutPart, findChange, hasReviewedConfig, refuseStrangersCode, runsBehind } from "../../git/reviewed.ts";
import { stepsOf } from "../../run/pipeline.ts";
import { nodeState, type State } from "../../run/state.ts";
import { childrenOf, DELIVERY, isLeaf, type Node, phaseNode, standsBy, stepNodes } from "../../run/tree.ts";
import { copySuites, givenOutput, sealsOf, stepsNeeded } from "../../steps/given.ts";
import type { StoredRun } from "../../steps/kinds.ts";
import { resultsFolder, statePath } from "../../store/folders.ts";
import { readRun } from "../../store/run_files.ts";
import { runsFolder } from "../../system/home.ts";
import { forgetFailures } from "../../verify/verify.ts";
import { checkAgents } from "../agents.ts";
import { checkGoal, storeRun } from "../lifecycle/create.ts";
import type { Listener, Run } from "../run.ts";
import { usesSandbox } from "../sandbox.ts";
import { hold } from "../workspace/refs.ts";

/** What a person asks for. */
export interface NewReview {
  cwd: string;
  branch?: string;
  base?: string;
  goal?: string;
  overrides: Overrides;
  /** Only the evidence is wanted, so nothing may change the work, and nobody is notified. */
  isReport?: boolean;
}

/** Stores a new review, and returns it locked and `running`. Bad input leaves nothing behind. */
export async function createReview(request: NewReview, listener?: Listener): Promise<Run> {
  const { cwd, overrides, isReport } = request;
  const asked = request.goal === undefined ? undefined : checkGoal(request.goal);
  const [found] = await Promise.all([findRepository(cwd), requireGit()]);
  // Like the files that are copied in, a configuration that git does not track is the person's own.
  const copied = [...loadSettings(found.root, overrides).settings.workspace.copy, ...CONFIG_NAMES];
  const repository = await findChange(found, { name: request.branch, against: request.base, copied });
  const { review } = repository;
  if (overrides.config === undefined && await hasReviewedConfig(repository)) {
    throw new UsageError(
      `${review.name} changes gatehouse.yaml and is checked out, so it would choose its own commands. Review it from ` +
        `another branch, or name a file that you trust, which may be this one: --config gatehouse.yaml`,
    );
  }
  const earlier = asked === undefined ? await earlierRun(repository, review) : undefined;
  const { pipeline: whole, settings, file } = loadReviewConfig(found.root, overrides);
  const pipeline = stepsNeeded(whole, asked !== undefined, earlier, isReport);
  const found_commands = commandsFound(found.root, settings, earlier);
  const runsCode = stepsOf(pipeline).length > 1 || (settings.workspace.test ?? found_commands?.test) !== undefined;
  if (runsCode && !usesSandbox(settings)) await refuseStrangersCode(repository);
  if (isReport) delete settings.notify;
  const run = await storeRun({
    goal: asked ?? earlier?.state.goal ??
      `Review ${review.tip === repository.base ? "the uncommitted work on " : ""}${review.name}`,
    repository,
    found_commands,
    frozen: { pipeline, settings, file, overrides },
    agent: asked === undefined ? undefined : checkAgents(pipeline, settings)[0],
    begin(run): void {
      if (asked === undefined) standBy(run, earlier);
      else {for (const node of stepNodes(run.plan.phases)) {
          if (standsBy(run.state, node)) run.apply({ type: "skipped", node });
        }}
    },
  }, listener);
  await hold(run);
  const uncommitted = review.staged === null ? "" : ", with its uncommitted work,";
  run.log("info", `Run ${run.state.run_id}: reviewing ${review.name}${uncommitted} against ${review.against}.`);
  if (earlier) {
    run.log(
      "info",
      `It has the goal${sealsOf(earlier).length > 0 ? " and the sealed tests" : ""} of run ${earlier.state.run_id}.`,
    );
  }
  if (request.branch !== undefined && await checkedOutPart(repository) !== null && await hasUncommittedChanges(found)) {
    run.log("warning", "Your uncommitted changes are not part of the review. To have them in it, name no branch.");
  }
  return run;
}

/** Where the configuration has no test command: the `earlier` run's, else what `init` would write. */
function commandsFound(root: string, { workspace }: Settings, earlier?: StoredRun): State["found_commands"] {
  if (workspace.test !== undefined || workspace.dir !== undefined) return undefined;
  const { setup, test: detected } = detectCommands(root);
  const test = (earlier && projectTestsIn(earlier.state)?.label) ?? detected;
  return test === undefined
    ? undefined
    : { setup: workspace.setup === undefined ? setup : undefined, test, dropped: [] };
}

/** The last run that delivered to the reviewed commits and is still stored. One with sealed tests comes first. */
async function earlierRun(origin: Origin, { tip }: Reviewed): Promise<StoredRun | undefined> {
  const runs = (await runsBehind(origin, tip)).map((id) => join(runsFolder(origin.git_dir), id))
    .filter((dir) => existsSync(statePath(dir))).map(readRun).filter(({ state }) => state.delivery.is === "landed");
  return runs.find((run) => sealsOf(run).length > 0) ?? runs.find(({ state }) => !state.repository.review);
}

/** Takes the run to Delivery without a turn. An `earlier` run's sealed tests stand in for the sealer's work. */
function standBy(run: Run, earlier: StoredRun | undefined): void {
  const seals = earlier ? sealsOf(earlier) : [];
  if (earlier) run.apply({ type: "inherited", from: earlier.state });
  if (earlier && seals.length > 0) {
    copySuites(earlier, run.dir);
    // These say how the sealed tests did on the untouched code.
    const [from, results] = [resultsFolder(earlier.dir), resultsFolder(run.dir)];
    if (existsSync(from)) cpSync(from, results, { recursive: true });
    forgetFailures({ results });
  }
  const settle = (node: Node): void => {
    const output = isLeaf(node) ? givenOutput(run.stepOf(node), node.attempt, seals) : undefined;
    if (isLeaf(node) && output === undefined) return run.apply({ type: "skipped", node });
    run.apply({ type: "started", node });
    if (isLeaf(node)) {
      return run.apply({
        type: "step",
        node,
        to: null,
        output,
        results: [],
        change_request: null,
        revised: false,
        undone: false,
      });
    }
    const children = childrenOf(run.state, node);
    children.forEach(settle);
    const isIdle = children.every(({ id }) => nodeState(run.state, id).progress.is === "skipped");
    run.apply({ type: isIdle ? "skipped" : "closed", node });
  };
  for (const phase of run.plan.phases.filter(({ id }) => id !== DELIVERY)) {
    settle(phaseNode(phase));
    run.apply({ type: "passed", phase });
  }
}
