// What a checkpoint shows, as a pure function of a report, the run's state, and a few observations.

import { applying, type Criterion, type Detail, type Evidence } from "../evidence/evidence.ts";
import { type Flag, isLowFlag, OLD_TESTS, ONLY_SEALED, type Report } from "../evidence/report.ts";
import type { DiffStat } from "../git/changes.ts";
import { confidenceWith, isPending } from "../run/brief.ts";
import {
  type Approval,
  describeDestination,
  type PlannedCommit,
  subjectLine,
  WITHOUT_COMMIT,
} from "../run/delivery.ts";
import type { Panel, Waiting } from "../run/panel.ts";
import { describeBounds, type Pipeline, stepOf } from "../run/pipeline.ts";
import { briefOf, questionsIn } from "../run/questions.ts";
import { nodeState, type State } from "../run/state.ts";
import {
  begunIn,
  DELIVERY,
  leavesOf,
  phaseNode,
  phasesUnderReview,
  type PlannedPhase,
  stepNodes,
} from "../run/tree.ts";
import { evidenceIn, type StoredRun, traitsOf } from "../steps/kinds.ts";
import { count, formatCost, formatTokens } from "../text/format.ts";
import { oneLine } from "../text/sanitize.ts";
import {
  concernsEvidence,
  deliveryEvidence,
  droppedEvidence,
  editsEvidence,
  feedbackEvidence,
  heldEvidence,
  type Observations,
  obstacleOf,
  rankingEvidence,
  reportEvidence,
  reviewEvidence,
  sandboxEvidence,
  skippedEvidence,
  tallyEvidence,
  tasksEvidence,
  uncommittedEvidence,
} from "./evidence.ts";

const LAST_SPEAKERS = 20;

/** How so many flags of a kind are given as a reason. */
const REASONS: Record<string, (flags: number) => string> = {
  "tests-weakened": () => "tests weakened",
  "untested": () => "untested",
  "shortcut": (flags) => count(flags, "shortcut"),
  "dependency": () => "new dependencies",
  "unproved": (flags) => `${count(flags, "criterion", "criteria")} without a test`,
  "unfinished": () => "unfinished",
  "secret": (flags) => count(flags, "secret"),
  "outside": () => "the tests load your checkout",
  "concern": (flags) => count(flags, "concern"),
  "sensitive": (flags) => count(flags, "sensitive file"),
  "conflict": (flags) => `${count(flags, "conflict")} badly resolved`,
  "bulk": () => "files in bulk",
  "ignored": (flags) => count(flags, "ignored file"),
};

/** The panel at the end of `phase`. */
export function panelOf(report: Report, run: StoredRun, phase: PlannedPhase, seen: Observations): Panel {
  const { pipeline, plan, state, state: { repository } } = run;
  const phases = phasesUnderReview(plan, state, phase);
  const atDelivery = phase.id === DELIVERY;
  const outdated = Object.keys(seen.changedSince).filter((id) => seen.changedSince[id].length > 0);
  const ofRun = evidenceIn(run, report, outdated);
  const verified = reportEvidence(report);
  const criteria = ofRun.flatMap(({ evidence }) => evidence.criteria ?? [])
    .map((it): Criterion => atDelivery || it.status === "untested" ? it : { ...it, tests: [], status: "tested" });
  const survivors = report.results.flatMap(({ survivors = [] }) => survivors);
  const all = [
    atDelivery ? deliveryEvidence(state, seen) : {},
    feedbackEvidence(state),
    tasksEvidence(plan, state, report),
    heldEvidence(report),
    tallyEvidence(criteria, survivors),
    ...ofRun.filter(({ node, evidence }) => evidence.lasting || phases.includes(node.phase)).map((it) => it.evidence),
    verified.tests,
    repository.review ? reviewEvidence(state, report, seen) : skippedEvidence(state, phases),
    droppedEvidence(state),
    ...rankingEvidence(state, phases, atDelivery),
    concernsEvidence(state, phases, seen),
    verified.others,
    uncommittedEvidence(seen.uncommitted),
    sandboxEvidence(state),
  ];
  const flags = [
    ...new Map(all.flatMap(({ flags = [] }) => flags).map((flag) => [JSON.stringify(flag), flag])).values(),
  ]
    .toSorted((a, b) => Number(isLowFlag(b)) - Number(isLowFlag(a)));
  const gates = readGates(run, phase, [
    ...ofRun.flatMap(({ evidence }) => Object.entries(evidence.metrics ?? {})),
    ["flags", flags.length],
    ["low_flags", flags.filter(isLowFlag).length],
    ["cost_usd", state.usage.turns === 0 ? 0 : state.usage.cost_usd],
    ...seen.metrics.map(({ label, value }): [string, number | null] => [label, value]),
  ]);
  const { rows, changed } = atDelivery ? deliveryFigures(run, all, seen) : phaseFigures(run, phases, all, seen);
  const leaves = stepNodes(phases).flatMap((node) => leavesOf(state, node)).map(({ id }) => nodeState(state, id));
  // A checkpoint answers for the work since the last feedback, and Delivery for the whole run.
  const marks = leaves.flatMap(({ marks, past_marks }) => atDelivery ? [...past_marks, ...marks] : marks);
  const confidence: Panel["confidence"] = seen.findings.length > 0
    ? { level: "low", reasons: ["the edited files do not meet the contract"] }
    : confidenceIn(all, flags, marks);
  const questions = questionsIn(state);
  return {
    title: atDelivery ? "Delivery" : `${pipeline.phases[plan.phases.indexOf(phase)].name} Complete`,
    artifacts: seen.artifacts,
    changed,
    rows: Object.entries({ ...rows, "Gates": gates.map(describeGate).join(", ") })
      .flatMap(([label, value]) => value ? [{ label, value }] : []),
    confidence: confidenceWith(confidence, questions),
    confidence_if_answered: questions.length > 0 ? confidence : undefined,
    duration_ms: phases.reduce((sum, phase) => sum + nodeState(state, phaseNode(phase).id).elapsed_ms, 0),
    flags: flagsFor(flags, seen.commit),
    survivors,
    criteria,
    only_sealed: (!seen.commit?.with_tests && report.results.some(({ held }) => held === "sealed")) || undefined,
    gates,
    notes: [
      ...editsEvidence(state, seen).notes ?? [],
      ...gates.filter(({ breached }) => breached).map((gate) => `A gate is breached: ${describeGate(gate)}.`),
      ...all.flatMap(({ notes = [] }) => notes),
    ],
    findings: seen.findings,
    last_words: begunIn(state, atDelivery ? unreviewed(run) : phases)
      .map(({ id }) => ({ step: id, text: nodeState(state, id).last_words.trim() }))
      .filter(({ text }) => text !== "").slice(-LAST_SPEAKERS),
    blocked: obstacleOf(state) !== null,
  };
}

/** Delivery's panel as it is kept: about the commit that was asked for, which may not be the one that it proposed. */
export function approvedPanel({ panel, commit: proposed }: Waiting, order: Approval, target: string): Panel {
  const isEmpty = proposed?.no_commit === "nothing-new" && !order.with_tests;
  const commit = order.no_commit || (isEmpty && order.remote === null) ? "none" : describeCommit(order, target);
  return {
    ...panel,
    rows: panel.rows.map((row) => row.label === "Commit" ? { ...row, value: commit } : row),
    flags: flagsFor(panel.flags, order),
    only_sealed: order.with_tests ? undefined : panel.only_sealed,
  };
}

/** The flags, with the one about the sealed tests saying whether this commit has them. */
function flagsFor(flags: Flag[], commit: PlannedCommit | undefined): Flag[] {
  const message = commit?.with_tests ? ONLY_SEALED.kept : ONLY_SEALED.left;
  return flags.map((flag) => Object.values(ONLY_SEALED).includes(flag.message) ? { ...flag, message } : flag);
}

function describeCommit(commit: PlannedCommit, target: string): string {
  const tests = commit.with_tests ? ", with the sealed tests" : "";
  return `${subjectLine(commit.message)} → ${describeDestination(commit, target)}${tests}`;
}

/** The evidence that is too long for a panel: a section for each title, without what is empty. */
export function detailsOf(
  run: StoredRun,
  ofSteps: Evidence[] = evidenceIn(run, run.state).map(({ evidence }) => evidence),
): Detail[] {
  const { tests, others } = reportEvidence(run.state);
  const all = [
    ...ofSteps,
    tests,
    others,
    droppedEvidence(run.state),
    tasksEvidence(run.plan, run.state, run.state),
    briefEvidence(run.state),
  ];
  return [...Map.groupBy(all.flatMap(({ details = [] }) => details), ({ title }) => title)]
    .map(([title, same]) => ({ title, entries: same.flatMap(({ entries }) => entries).filter(({ text }) => text) }))
    .filter(({ entries }) => entries.length > 0);
}

/** The brief, for the findings and the written evidence; nothing if there is only the goal. */
function briefEvidence(state: State): Evidence {
  const said = briefOf(state).directions.filter(({ steps }) => steps.length > 0);
  const entries: Detail["entries"] = [
    ...questionsIn(state).map((it) => {
      const answer = it.answer === null
        ? `Assumed: ${it.in_force}`
        : isPending(it)
        ? `Answered, but not sent: ${it.answer}`
        : `Answered: ${it.answer}`;
      return { text: `Question ${it.id} (${it.step}): ${it.question} ${answer}`, is: "plain" } as const;
    }),
    ...said.flatMap(({ text, steps }) =>
      [{ text: `Feedback to ${steps.join(", ")}`, is: "plain" }, { text, is: "quote" }] as const
    ),
  ];
  if (entries.length === 0) return {};
  return {
    details: [{ title: "Brief", entries: [{ text: `Goal: ${oneLine(state.goal, 400)}`, is: "plain" }, ...entries] }],
  };
}

/** The confidence in work with this evidence, whose steps got these marks. */
function confidenceIn(evidence: Evidence[], flags: Flag[], marks: string[]): Panel["confidence"] {
  const marked = (mark: string): number => marks.filter((other) => other === mark).length;
  const low = [...evidence.flatMap(({ low = [] }) => low), ...countByKind(flags.filter(isLowFlag))];
  const medium = applying([
    marked("salvaged") > 0 && "cut off, salvaged",
    marked("retry") > 0 && count(marked("retry"), "retry", "retries"),
    marked("repair") > 0 && count(marked("repair"), "repair"),
    marked("autofixed") > 0 && "headings corrected",
    marked("unconfirmed") > 0 && "a finish could not be confirmed",
    ...evidence.flatMap(({ medium = [] }) => medium),
    ...countByKind(flags.filter((flag) => !isLowFlag(flag))),
  ]);
  if (low.length > 0) return { level: "low", reasons: [...new Set([...low, ...medium])] };
  if (medium.length > 0) return { level: "medium", reasons: [...new Set(medium)] };
  return { level: "high", reasons: [applying(evidence.map(({ high }) => high)).join("; ") || "contract met"] };
}

function countByKind(flags: Flag[]): string[] {
  const ofOldTests = ({ kind, message }: Flag): string | undefined =>
    kind === "tests-weakened" ? Object.values(OLD_TESTS).find((start) => message.startsWith(start)) : undefined;
  return [...Map.groupBy(flags, (flag) => ofOldTests(flag) ?? flag.kind)].map(([kind, same]) =>
    ofOldTests(same[0]) ??
      (Object.hasOwn(REASONS, kind) ? REASONS[kind](same.length) : count(same.length, `${kind} flag`))
  );
}

/** The rows of a panel by label, and the files that it names in place of its artifacts. */
interface Figures {
  rows: Record<string, string | false | undefined>;
  changed: string[];
}

/** What changed and what was proved come first. */
function phaseFigures(run: StoredRun, phases: PlannedPhase[], evidence: Evidence[], seen: Observations): Figures {
  const { pipeline, state } = run;
  const { source } = seen;
  const steps = begunIn(state, phases).map((node) => stepOf(pipeline, node));
  const builds = steps.some((step) => traitsOf(step).buildsCode);
  // Full's documents are written before the build, by agents that were told to leave the code alone.
  const isEarly = pipeline.name === "full" && !builds && steps.some((step) => traitsOf(step).role === "author");
  const figures = applying([builds && describeStat(source), ...figuresIn(evidence), metricsOf(pipeline, phases, seen)]);
  const turns = count(stepNodes(phases).reduce((sum, { id }) => sum + nodeState(state, id).turns, 0), "turn");
  const declares = steps.some(({ contract }) => contract.artifacts.length > 0);
  return {
    rows: {
      "Key metrics": (figures.length > 0 ? figures : [describeStat(seen.whole), turns]).join(" · "),
      "Source": isEarly && source.files > 0 && `${describeStat(source)}, before the build`,
      ...rowsIn(evidence),
    },
    changed: builds || !declares ? source.paths : [],
  };
}

function deliveryFigures(run: StoredRun, evidence: Evidence[], seen: Observations): Figures {
  const { usage, repository } = run.state;
  const { source, commit } = seen;
  const tokens = usage.input_tokens + usage.output_tokens;
  const figures = [describeStat(source), ...figuresIn(evidence), metricsOf(run.pipeline, unreviewed(run), seen)];
  return {
    rows: {
      "Key metrics": applying(figures).join(" · "),
      "Commit": commit?.no_commit && commit.remote === null
        ? `none; Approve will ${WITHOUT_COMMIT[commit.no_commit]}`
        : commit && source.files > 0 && describeCommit(commit, repository.branch),
      ...rowsIn(evidence),
      "Effort": (usage.turns > 0 || !repository.review) && applying([
        count(usage.turns, "turn"),
        usage.repairs > 0 && count(usage.repairs, "repair"),
        usage.retries > 0 && count(usage.retries, "retry", "retries"),
        tokens > 0 ? `${formatTokens(tokens)} tokens` : "tokens unknown",
        `cost ${formatCost(usage)}`,
      ]).join(", "),
    },
    changed: source.paths,
  };
}

/** The phases that the person has not approved at a checkpoint of their own. */
function unreviewed({ plan, state: { checkpoints } }: StoredRun): PlannedPhase[] {
  return plan.phases.filter(({ checkpoint }) => checkpoints[checkpoint ?? 0]?.status !== "approved");
}

function figuresIn(evidence: Evidence[]): string[] {
  return evidence.flatMap(({ figures = [] }) => figures);
}

function rowsIn(evidence: Evidence[]): Figures["rows"] {
  return Object.assign({}, ...evidence.map(({ rows }) => rows));
}

/** "3 user stories, 1 open question". A person's own labels stay as they wrote them, and a built-in one has its singular. */
function metricsOf({ name }: Pipeline, phases: PlannedPhase[], { metrics }: Observations): string {
  return metrics.filter(({ phase }) => phases.some(({ id }) => id === phase)).map(({ label, value }) => {
    if (value === null) return `${label} not found`;
    const singular = label.replace(/ies$/, "y").replace(/criteria$/, "criterion").replace(/s$/, "");
    return `${value} ${value === 1 && name !== "custom" ? singular : label}`;
  }).join(", ");
}

function describeStat({ files, added, removed }: DiffStat): string {
  return files === 0 ? "no file changed" : `+${added} -${removed} in ${count(files, "file")}`;
}

/**
 * The gates of a phase with their values now, and the breached ones of any earlier phase that has been revised. Where
 * several of the `figures` have one name, the last counts.
 */
function readGates(run: StoredRun, phase: PlannedPhase, figures: [string, number | null][]): Panel["gates"] {
  const values = new Map(figures);
  return run.pipeline.phases.filter(({ id }) => id === phase.id || run.state.revisited.includes(id))
    .flatMap(({ id, gates }) =>
      gates.map(({ metric, min, max }) => {
        const value = values.get(metric) ?? null;
        return {
          metric,
          value,
          min,
          max,
          breached: value === null || value < (min ?? value) || value > (max ?? value),
        };
      }).filter(({ breached }) => breached || id === phase.id)
    );
}

/** "open questions 2 (max 0)". */
function describeGate(gate: Panel["gates"][number]): string {
  return `${gate.metric} ${gate.value ?? "unknown"} (${describeBounds(gate)})`;
}
