// All that Gatehouse knows of the formats in which earlier releases stored a run. Format 1 becomes format 2, and that
// becomes the present one. Reading migrates in memory; the files change only when the run is next locked.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "../config/settings.ts";
import { applying } from "../evidence/evidence.ts";
import {
  type Change,
  type CheckResult,
  nameIn,
  namesOf,
  NO_TESTS,
  type SuiteId,
  type TestRun,
} from "../evidence/report.ts";
import { diffStat, isRunDocument } from "../git/changes.ts";
import type { Checkout } from "../git/checkout.ts";
import { mergeCommits, treeOf, withChanges } from "../git/commits.ts";
import { type Repository, resolveCommit, shared, workBase } from "../git/repository.ts";
import { landingTree } from "../git/squash.ts";
import { type Delivery, messageFrom, type PlannedCommit } from "../run/delivery.ts";
import type { Panel, Waiting } from "../run/panel.ts";
import type { Phase, Pipeline, Step } from "../run/pipeline.ts";
import {
  type FailureRecord,
  type Mark,
  type NodeState,
  outputOf,
  type Progress,
  type Round,
  UNTOUCHED,
} from "../run/progress.ts";
import { type State, stateSchema } from "../run/state.ts";
import { FORMAT_VERSION, type PhaseStatus } from "../run/status.ts";
import type { Hardening } from "../steps/gap_report.ts";
import { traitsOf } from "../steps/kinds.ts";
import { planOf } from "../steps/plan.ts";
import type { Seal } from "../steps/seal.ts";
import { writeDurably } from "../system/files.ts";
import { branchOf, statePath } from "./folders.ts";
import { statusOf } from "./projection.ts";

type Stored = Record<string, unknown>;

/** The facts of a run that is stored in an older format. The caller checks them against the schema. */
export function migrateState(data: Stored): unknown {
  return fromFormat2(format2Of(data));
}

/** Its status, which needs no plan, since a discarded run has none. */
export function migrateStatus(dir: string, data: Stored): unknown {
  if (data.version !== 1) {
    const elapsed_ms = (data.phases as PhaseStatus[]).reduce((sum, phase) => sum + phase.elapsed_ms, 0);
    const repository = { ...data.repository as Stored, merges: [] };
    return { ...data, version: FORMAT_VERSION, repository, lanes: [], elapsed_ms };
  }
  const old = data as unknown as Format1;
  const [pipeline, state] = [outlineOf(old), stateSchema.parse(migrateState(data))];
  return statusOf({ dir, pipeline, plan: planOf(pipeline, { parallel: 1, rework: 0 }), state }, old.updated_at);
}

/** Its plan, with what the older format lacked. */
export function migratePlan(data: Stored): unknown {
  const { pipeline, settings } = data as unknown as { pipeline: Pipeline; settings: Settings };
  const inOrder = { parallel: false, when: null };
  const step = ({ recheck, ...step }: Partial<Step> & { recheck?: boolean }): unknown => (
    { ...inOrder, agents: [], autofix: false, on_fail: null, options: recheck ? { recheck } : {}, ...step }
  );
  const phase = (phase: Partial<Phase>): unknown => ({
    ...inOrder,
    gates: [],
    ...phase,
    steps: phase.steps?.map(step),
  });
  return {
    ...data,
    pipeline: { ...pipeline, params: pipeline.params ?? {}, phases: pipeline.phases.map(phase) },
    settings: { ...settings, limits: { ...settings.limits, rework: settings.limits.rework ?? 2 } },
  };
}

/**
 * The part of the migration that needs the run's lock and its worktree. It keeps a copy of the old `state.json`, and
 * works out the merges of the target and the change that was shown, which no older format stored. If that change is not
 * the one on the stored panel, nothing counts as shown, so the run is presented again before anything lands.
 */
export async function finishMigration(dir: string, data: Stored, state: State, worktree: Checkout): Promise<State> {
  const copy = join(dir, `state.format-${data.version}.json`);
  if (!existsSync(copy)) writeDurably(copy, readFileSync(statePath(dir)));
  const { head, status, results, goal } = state;
  const repository = { ...state.repository, merges: await mergesOf(dir, state) };
  if (!worktree.exists()) return { ...state, repository };
  if (data.version === 1) await worktree.adopt((data as unknown as Format1).byproducts);
  const [base, working] = [await workBase(repository, head), await treeOf(repository, head)];
  const tree = await landingTree(worktree, base, working);
  const trial = format2Of(data).merged;
  const merged = trial && await resolveCommit(shared(repository), trial.commit) !== null
    ? { base: trial.onto, tree: await landingTree(worktree, trial.onto, await treeOf(repository, trial.commit)) }
    : null;
  const change = merged
    ? { ...merged, working: await withChanges(repository, merged.tree, tree, working) }
    : { base, tree, working };
  const offersNothing = status.is === "waiting" && status.waiting.delivery && !status.waiting.commit;
  const isAsShown = status.is !== "waiting" || !status.waiting.delivery ||
    await describes(status.waiting.panel, repository, change);
  return {
    ...state,
    repository,
    merged: isAsShown ? merged : null,
    shown: isAsShown ? { change, results } : null,
    status: offersNothing ? { is: "waiting", waiting: { ...status.waiting, commit: plainMerge(goal) } } : status,
  };
}

/** The merges of the target in a run's history, oldest first: those of `update`, and the person's own in the worktree. */
async function mergesOf(dir: string, { repository, head, update }: State): Promise<State["repository"]["merges"]> {
  if (!existsSync(repository.git_dir)) return [];
  return (await mergeCommits(repository, repository.base, head)).flatMap(({ commit, theirs, isOwn, subject }) => {
    const isOfTarget = isOwn
      ? /^Merge \S+$/.test(subject)
      : subject === `Merge branch '${repository.branch}' into ${branchOf(dir)}`;
    return isOfTarget ? [{ commit, theirs, conflicts: theirs === update?.theirs ? update.conflicts : [] }] : [];
  });
}

/** Whether a panel at Delivery lists the files of this change, and counts its lines. */
async function describes({ changed, rows }: Panel, repository: Repository, { base, tree }: Change): Promise<boolean> {
  const { paths, added, removed } = await diffStat(repository, base, tree, (path) => !isRunDocument(path));
  const lines = /\+\d+ -\d+(?= in | lines)/.exec(rows.map(({ value }) => value).join("\n"))?.[0];
  // Format 1 has only the counts.
  return paths.join("\0") === (changed ?? paths).join("\0") &&
    (lines === undefined || lines === `+${added} -${removed}`);
}

function format2Of(data: Stored): Format2 {
  return data.version === 1 ? fromFormat1(data as unknown as Format1) : data.state as Format2;
}

/** The only thing that Delivery could do in format 1. */
function plainMerge(goal: string): PlannedCommit {
  return { branch: null, remote: null, with_tests: false, message: messageFrom(goal) };
}

/** The facts as format 2 has them. Its steps kept the results of tests in their outputs. */
interface Format2
  extends Omit<State, "repository" | "merged" | "results" | "shown" | "revisited" | "questions" | "directions"> {
  repository: Omit<State["repository"], "merges">;
  merged: { onto: string; commit: string; problems: string[] } | null;
}

interface Counts2 {
  total: number;
  passed: number;
  failed: number;
  outcome?: TestRun["outcome"];
}

interface Gap2 {
  sealed_tests: Counts2;
  failures: { test_name: string; message: string }[];
  problem: string | null;
}

type Seal2 = Omit<Seal, "faults" | "failed_before"> & Partial<Seal>;

interface Measurement2 {
  open: { command: string; counts: Counts2 } | null;
  sealed: (Gap2 & { hash: string; suites?: { by: string; hash: string; tests: number }[] }) | null;
  flaky?: string[];
  builders: (string | null)[];
  hardening: Omit<Hardening, "flaky"> | null;
  recheck?: Gap2;
}

/** The outputs that have changed, each known by a field that only it has. */
type Output2 = Seal2 | Measurement2 | { test: string; open_tests: Counts2 } | null;

function fromFormat2(old: Format2): unknown {
  const nodes = Object.entries(old.nodes).map(([id, { progress, previous, ...node }]) => {
    const { objection = null, ...rest } = progress as Progress & { objection?: unknown };
    const now = rest.is === "done"
      ? { ...rest, output: outputFrom(rest.output as Output2), change_request: objection }
      : rest;
    return [id, { ...UNTOUCHED, ...node, progress: now, previous: outputFrom(previous as Output2) }];
  });
  return {
    ...old,
    repository: { ...old.repository, merges: [] },
    nodes: Object.fromEntries(nodes),
    revisited: [],
    merged: null,
    results: resultsIn(old),
    shown: null,
  };
}

function outputFrom(output: Output2): unknown {
  if (output && "interface" in output) return { failed_before: null, faults: [], ...output };
  if (!output || !("builders" in output)) return output;
  const { builders, hardening, flaky = [] } = output;
  const flags = flaky.map((what) => ({
    kind: "flaky",
    path: "",
    message: `${what} both passed and failed on the same code`,
  }));
  return { builders, hardening: hardening && { ...hardening, flaky: flags } };
}

/** The last results of the tests, and the flags that were shown. */
function resultsIn({ nodes, status, merged }: Format2): CheckResult[] {
  const isLoser = (id: string): boolean => {
    const [step, attempt] = id.split("@");
    return attempt !== undefined && nodes[step]?.ranking?.chosen !== attempt;
  };
  const outputs = Object.entries(nodes).filter(([id]) => !isLoser(id)).map(([, node]) => outputOf(node) as Output2);
  const built = outputs.findLast((output) => output !== null && "open_tests" in output);
  const measured = outputs.findLast((output) => output !== null && "builders" in output);
  const open = measured?.open ?? (built && { command: built.test, counts: built.open_tests });
  const blank = { label: "", findings: [], flags: [] };
  const suite = ({ failures, problem }: Gap2, id: SuiteId, total: number): CheckResult => {
    const own = failures.filter(({ test_name }) => namesOf(id, [test_name]).length > 0)
      .map(({ test_name, message }) => ({ id: test_name, name: test_name, message }));
    const counts = { total, passed: total - own.length, failed: own.length };
    const tests = { ...testRunOf(counts), failures: own, problem };
    return { ...blank, check: nameIn(id, id.isRecheck ? "recheck" : "sealed"), is: "sealed", suite: id, tests };
  };
  const { sealed, recheck } = measured ?? {};
  const findings = (merged?.problems ?? []).map((message) => ({ path: "", line: null, rule: "check", message }));
  return applying<CheckResult>([
    open && { ...blank, check: "tests", is: "tests", label: open.command, tests: testRunOf(open.counts) },
    ...sealed
      ? (sealed.suites ?? [{ hash: sealed.hash, tests: sealed.sealed_tests.total }])
        .map(({ tests, ...id }) => suite(sealed, id, tests))
      : [],
    recheck && suite(recheck, { hash: "", isRecheck: true }, recheck.sealed_tests.total),
    findings.length > 0 && { ...blank, check: "merged", is: "command", findings },
    status.is === "waiting" && { ...blank, check: "flags", is: "scan", flags: status.waiting.panel.flags },
  ]);
}

function testRunOf({ total, passed, failed, outcome }: Counts2): TestRun {
  return {
    ...NO_TESTS,
    passed,
    failed,
    outcome: outcome ?? (failed > 0 ? "failed" : total === 0 ? "empty" : "passed"),
  };
}

/** The progress of a step, or of one item, in format 1. */
interface OldTask extends Pick<NodeState, "first" | "written"> {
  status: "pending" | "running" | "done" | "failed";
  feedback: string | null;
  session: Omit<NonNullable<NodeState["session"]>, "checkout"> | null;
  round: (Omit<Round, "steering" | "steering_heard"> & { request: string | null }) | null;
}

interface OldStep extends OldTask, Pick<NodeState, "turns" | "elapsed_ms" | "running_since"> {
  id: string;
  kind: string;
  items: (OldTask & { path: string })[] | null;
  marks: string[];
}

interface OldPhase {
  id: string;
  name: string;
  checkpoint: number | null;
  passed: boolean;
  start: string | null;
  steps: OldStep[];
}

type Unchanged = Pick<
  State,
  | "run_id"
  | "goal"
  | "created_at"
  | "skip_all"
  | "agent"
  | "sandboxed"
  | "prepared"
  | "checkpoints"
  | "presentations"
  | "last_seen_tree"
  | "usage"
>;

/** `state.json` as format 1 has it. */
interface Format1 extends Unchanged, Format1Results {
  repository: Format2["repository"];
  mode: string;
  status: State["status"]["is"];
  waiting: (Omit<Waiting, "panel"> & { panel: Omit<Panel, "flags" | "gates"> }) | null;
  failure: FailureRecord | null;
  updated_at: string;
  reset_ref: string | null;
  byproducts: string[];
  phases: OldPhase[];
  delivery: {
    approved: boolean;
    onto: string;
    problems: string[];
    commit: string | null;
    landed: boolean;
    obstacle: string | null;
  };
  last_commit: string | null;
}

const MARKS = new Map<string, Mark>([
  ...(["salvaged", "retry", "repair", "autofixed", "unconfirmed"] as const).map((mark) => [mark, mark] as const),
  ["passed untouched", "warned"],
]);

function fromFormat1(old: Format1): Format2 {
  return {
    ...old,
    status: statusFrom(old),
    unvalidated_since: null,
    reset: old.reset_ref?.replace(/^.*\/|-\d+$/g, "") ?? null,
    nodes: Object.fromEntries(old.phases.flatMap((phase) => nodesOf(phase, old))),
    lanes: {},
    refused_hosts: [],
    passed: old.phases.filter(({ passed }) => passed).map(({ id }) => id),
    // It did not store the merged result, so that is made and shown again.
    merged: null,
    order: old.delivery.approved ? { ...plainMerge(old.goal), when_green: false } : undefined,
    hooked: null,
    queue: null,
    delivery: deliveryOf(old),
  };
}

/** As much of the pipeline as its state tells. That is enough to show a run, and a discarded one has no plan. */
function outlineOf({ mode, phases }: Format1): Pipeline {
  const plain = {
    agent: null,
    agents: [],
    options: {},
    prompt: "",
    run: null,
    inputs: [],
    metrics: [],
    autofix: false,
    on_fail: null,
  };
  const inOrder = { parallel: false, when: null };
  return {
    name: mode,
    params: {},
    phases: phases.slice(0, -1).map(({ id, name, checkpoint, steps }) => ({
      id,
      name,
      checkpoint: checkpoint !== null,
      gates: [],
      ...inOrder,
      steps: steps.map(({ id, kind, items }) => (
        { id, kind, for_each: items && "**", contract: { artifacts: [], checks: [] }, ...plain, ...inOrder }
      )),
    })),
  };
}

function statusFrom({ status, waiting, failure, last_commit, head }: Format1): State["status"] {
  if (status === "waiting" && waiting) {
    return { is: status, waiting: { ...waiting, panel: { ...waiting.panel, flags: [], gates: [] } } };
  }
  if (status === "failed" && failure) return { is: status, failure };
  if (status === "aborted" || status === "rejected") return { is: status, last_commit: last_commit ?? head };
  return { is: status === "running" || status === "delivered" ? status : "interrupted" };
}

function deliveryOf({ delivery: { landed, commit, approved, obstacle } }: Format1): Delivery {
  if (landed) return { is: "landed", commit };
  if (commit !== null) return { is: "committed", commit, landing_since: null };
  return approved ? { is: "approved" } : { is: "unapproved", obstacle };
}

function nodesOf({ id, start, steps }: OldPhase, old: Format1): [string, NodeState][] {
  const from = start ?? old.head;
  const progress: Progress = start === null
    ? { is: "pending" }
    : steps.every(({ status }) => status === "done")
    ? { is: "done", from, to: old.head, output: null, change_request: null }
    : { is: "running", from, round: null };
  const elapsed_ms = steps.reduce((sum, step) => sum + step.elapsed_ms, 0);
  return [
    [`/${id}`, { ...UNTOUCHED, progress, began: start, elapsed_ms }],
    ...steps.flatMap((step) => stepNodesOf(step, from, old)),
  ];
}

/** Format 1 kept the marks of all a step's items together, so they go to its first. */
function stepNodesOf(step: OldStep, from: string, old: Format1): [string, NodeState][] {
  const { id, items, turns, elapsed_ms, running_since } = step;
  const marks = step.marks.flatMap((mark) => MARKS.get(mark) ?? []);
  // A step with items is only ever failed through one of them.
  const status = items && step.status === "failed" ? "running" : step.status;
  const own = { ...taskOf({ ...step, status }, step, from, old), turns, elapsed_ms, running_since };
  if (!items) return [[id, { ...own, marks }]];
  const feedback = items.find((item) => item.feedback !== null)?.feedback;
  const request = feedback ? { reason: "modify" as const, text: feedback, follows: null } : null;
  return [
    [id, { ...own, request, began: from, items: items.map(({ path }) => path) }],
    ...items.map((item, index): [string, NodeState] => [
      `${id}:${item.path}`,
      { ...taskOf(item, step, from, old), marks: index === 0 ? marks : [] },
    ]),
  ];
}

function taskOf(task: OldTask, step: OldStep, from: string, old: Format1): NodeState {
  const { status, first, written, session } = task;
  const round = task.round && { ...task.round, steering: [], steering_heard: 0 };
  const { output, began = from } = format1Output(step.kind, old);
  const answered = status === "done" && step.marks.some((mark) => mark === "revised" || mark === "unchanged");
  const text = round?.request ?? task.feedback ?? (answered ? "" : null);
  const failure = old.failure ?? { step: step.id, message: "It failed.", findings: [], last_words: "" };
  const progress: Record<OldTask["status"], Progress> = {
    pending: { is: "pending" },
    running: { is: "running", from, round },
    done: { is: "done", from, to: old.head, output, change_request: null },
    failed: { is: "failed", from, round, failure },
  };
  return {
    ...UNTOUCHED,
    progress: progress[status],
    began: status === "pending" && first === null ? null : began,
    request: text === null ? null : { reason: round?.reason ?? "modify", text, follows: null },
    revised: answered ? step.marks.includes("revised") : null,
    previous: status !== "done" && first !== null ? output : null,
    session: session && { ...session, checkout: traitsOf(step).ownCheckout ? step.id : old.run_id },
    first,
    written,
  };
}

/** The fields in which format 1 of the state held what the kinds of step now own. */
interface Format1Results {
  head: string;
  seal: Seal2 | null;
  build: { test: string; open_tests: Counts2; family: string | null } | null;
  measurement: {
    commit: string;
    gap_score: number | null;
    sealed_tests: Counts2;
    open_tests: Counts2;
    failures: { test_name: string; message: string }[];
    problem: string | null;
  } | null;
  hardening: (NonNullable<Measurement2["hardening"]> & { start: string }) | null;
}

/** The output of a step of this kind in a format-1 state, and the commit at which it began if that was stored. */
function format1Output(kind: string, old: Format1Results): { output: unknown; began?: string } {
  const { seal, build, hardening } = old;
  if (kind === "seal") return { output: seal };
  if (kind === "build" && build) {
    const { test, open_tests, family } = build;
    return { output: { test, open_tests, families: [family], depends_on: [] } };
  }
  if (kind === "validate") return { output: measurementOf(old, null) };
  if (kind === "harden" && hardening) return { output: measurementOf(old, hardening), began: hardening.start };
  return { output: null };
}

function measurementOf(
  { measurement, seal, build }: Format1Results,
  hardening: Measurement2["hardening"],
): Measurement2 | null {
  if (!measurement) return null;
  const { gap_score, open_tests, ...gap } = measurement;
  return {
    open: build || open_tests.total > 0 ? { command: build?.test ?? "workspace.test", counts: open_tests } : null,
    sealed: seal && gap_score !== null ? { ...gap, hash: seal.hash } : null,
    builders: build ? [build.family] : [],
    hardening,
  };
}
