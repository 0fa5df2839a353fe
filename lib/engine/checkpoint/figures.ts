import { placeholdersIn } from "../../config/template.ts";
import { measureMetric } from "../../contracts/metrics.ts";
import { type DiffStat, diffStat, isRunDocument } from "../../git/changes.ts";
import type { Deliverable } from "../../git/deliver.ts";
import { gapLevel } from "../../seal/gap.ts";
import type { Measurement, Panel, PhaseState, State, StepState, TestCounts } from "../../store/state.ts";
import { count, formatCost, formatTokens } from "../../text/format.ts";
import { assignmentsOf, specOf, stepsOf } from "../progress.ts";
import type { Run } from "../run.ts";
import { testCommand } from "../step/brief.ts";
import { applying } from "./confidence.ts";

/** "sha256:" and enough digits to tell two seals apart. */
const SHOWN_HASH = 23;

/** The rows of the panel at the end of `phases`: each kind of step adds its own figures. */
export function phaseRows(run: Run, phases: PhaseState[]): Panel["rows"] {
  const { state } = run;
  const steps = stepsOf(phases);
  const has = (kind: StepState["kind"]): boolean => steps.some((step) => step.kind === kind);
  const stat = (counts?: (path: string) => boolean): DiffStat =>
    diffStat(state.repository, phases[0].start ?? state.head, state.head, counts);
  const isSource = (path: string): boolean => !isRunDocument(path);
  // Full's documents are written before the build, by agents that were told to leave the code alone.
  const early = state.mode === "full" && has("agent") ? stat(isSource) : null;
  const measurement = has("validate") || has("harden") ? state.measurement : null;
  const figures = applying([
    ...declaredMetrics(run, steps),
    has("seal") && state.seal && count(state.seal.tests, "sealed test"),
    has("build") && describeStat(stat(isSource)),
    ...(measurement ? measurementFigures(measurement) : []),
    has("build") && !measurement && state.build && passing(state.build.open_tests, "open test"),
  ]);
  const turns = count(steps.reduce((sum, step) => sum + step.turns, 0), "turn");
  return rows({
    "Key metrics": (figures.length > 0 ? figures : [describeStat(stat()), turns]).join(", "),
    "Source": early !== null && early.files > 0 && `${describeStat(early)}, before the build`,
    "Seal": has("seal") && state.seal?.hash.slice(0, SHOWN_HASH),
    "Test command": has("build") && testCommand(run),
    "Hardening": has("harden") && describeHardening(state),
  });
}

/** The rows of the final report. */
export function deliveryRows(run: Run, work: Deliverable): Panel["rows"] {
  const { state } = run;
  const { usage, measurement, repository } = state;
  const tokens = usage.input_tokens + usage.output_tokens;
  const unreviewed = state.phases.filter(({ checkpoint }) => state.checkpoints[checkpoint ?? 0]?.status !== "approved");
  return rows({
    "Key metrics": applying([
      describeStat(diffStat(repository, work.base, work.tree)),
      ...declaredMetrics(run, stepsOf(unreviewed)),
    ]).join(", "),
    "Merges into": repository.branch,
    "Tests": measurement
      ? measurementFigures(measurement).join(", ")
      : state.build && passing(state.build.open_tests, "open test"),
    "Hardening": describeHardening(state),
    "Seal": state.seal?.hash.slice(0, SHOWN_HASH),
    "Test command": state.build && testCommand(run),
    "Effort": [
      count(usage.turns, "turn"),
      count(usage.repairs, "repair"),
      ...(usage.retries > 0 ? [count(usage.retries, "retry", "retries")] : []),
      tokens > 0 ? `${formatTokens(tokens)} tokens` : "tokens unknown",
      `cost ${formatCost(usage)}`,
    ].join(", "),
  });
}

function rows(values: Record<string, string | false | null | undefined>): Panel["rows"] {
  return Object.entries(values).flatMap(([label, value]) => value ? [{ label, value }] : []);
}

/** The steps' `metrics`. Those of a `for_each` step are added up over its items' files. */
function declaredMetrics({ state, pipeline, worktree }: Run, steps: StepState[]): string[] {
  return steps.flatMap((step) => {
    const metrics = [
      ...assignmentsOf(pipeline, step).flatMap(({ spec }) => spec.metrics),
      // These hold even where `for_each` matched nothing.
      ...specOf(pipeline, step).metrics.filter(({ path }) => placeholdersIn(path).length === 0),
    ];
    const totals = new Map<string, number | null>();
    for (const metric of new Map(metrics.map((metric) => [`${metric.label}\0${metric.path}`, metric])).values()) {
      const [sum = null, value] = [totals.get(metric.label), measureMetric(worktree.dir, metric)];
      totals.set(metric.label, value === null ? sum : (sum ?? 0) + value);
    }
    // A person's own labels stay as they wrote them.
    const worded = (total: number, label: string): string =>
      total === 1 && state.mode !== "custom" ? singular(label) : label;
    return [...totals].map(([label, total]) =>
      total === null ? `${label} not found` : `${total} ${worded(total, label)}`
    );
  });
}

function singular(label: string): string {
  return label.replace(/ies$/, "y").replace(/criteria$/, "criterion").replace(/s$/, "");
}

function describeStat({ files, added, removed }: DiffStat): string {
  return `${count(files, "file")} changed, +${added} -${removed} lines`;
}

function passing({ passed, total }: TestCounts, noun: string): string {
  return `${passed} of ${count(total, noun)} passed`;
}

function measurementFigures({ gap_score, sealed_tests, open_tests }: Measurement): string[] {
  return applying([
    gap_score !== null && `gap score ${gap_score}% (${gapLevel(gap_score)})`,
    gap_score !== null && passing(sealed_tests, "sealed test"),
    open_tests.total > 0 && passing(open_tests, "open test"),
  ]);
}

function describeHardening({ hardening, gap_score }: State): string | null {
  if (!hardening) return null;
  const { initial_gap, cycles } = hardening;
  return `gap ${initial_gap}% before, ${gap_score}% after ${count(cycles.length, "cycle")}`;
}
