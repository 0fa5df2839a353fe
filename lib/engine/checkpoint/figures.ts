import { applying, type Claim } from "../../evidence/evidence.ts";
import type { Tally } from "../../evidence/runners/tally.ts";
import { type DiffStat, diffStat, isRunDocument } from "../../git/changes.ts";
import type { Deliverable } from "../../git/squash.ts";
import { describeDestination } from "../../run/delivery.ts";
import type { Panel } from "../../run/panel.ts";
import type { PlannedPhase } from "../../run/plan.ts";
import { nodeState } from "../../run/state.ts";
import { phaseNode, stepNodes } from "../../run/tree.ts";
import { kindOf } from "../../steps/kinds.ts";
import { count, formatCost, formatTokens } from "../../text/format.ts";
import { begunIn } from "../artifacts.ts";
import { subjectOf } from "../delivery/message.ts";
import { propose } from "../delivery/order.ts";
import type { Run } from "../run.ts";
import { declaredMetrics, describeFigure } from "./metrics.ts";

type Values = Record<string, string | false | null | undefined>;

/** The rows of a panel, and the files that it names in place of its artifacts. */
export interface Figures {
  rows: Panel["rows"];
  changed: string[];
}

/** The figures at the end of `phases`, of whose steps these claims are made. What changed and what was proved lead. */
export async function phaseFigures(run: Run, phases: PlannedPhase[], claims: Claim[]): Promise<Figures> {
  const { state } = run;
  const steps = begunIn(run, phases).map((node) => run.stepOf(node));
  const kinds = steps.map((step) => kindOf(step));
  const from = phases.map((phase) => nodeState(state, phaseNode(phase).id).began).find(Boolean) ?? state.head;
  const source = await diffStat(state.repository, from, state.head, (path) => !isRunDocument(path));
  const builds = kinds.some(({ buildsCode }) => buildsCode);
  // Full's documents are written before the build, by agents that were told to leave the code alone.
  const isEarly = run.pipeline.name === "full" && !builds && kinds.some(({ role }) => role === "author");
  const figures = applying([builds && describeStat(source), ...proofs(claims), metricsOf(run, phases)]);
  const turns = count(stepNodes(phases).reduce((sum, { id }) => sum + nodeState(state, id).turns, 0), "turn");
  if (figures.length === 0) figures.push(describeStat(await diffStat(state.repository, from, state.head)), turns);
  const declares = steps.some(({ contract }) => contract.artifacts.length > 0);
  return {
    rows: rows({
      "Key metrics": figures.join(" · "),
      "Source": isEarly && source.files > 0 && `${describeStat(source)}, before the build`,
      ...rowsOf(claims),
    }),
    changed: builds || !declares ? source.paths : [],
  };
}

/** The figures of the final report. */
export async function deliveryFigures(run: Run, work: Deliverable, claims: Claim[]): Promise<Figures> {
  const { usage, repository } = run.state;
  const tokens = usage.input_tokens + usage.output_tokens;
  const stat = await diffStat(repository, work.base, work.tree);
  const commit = await propose(run);
  const where = describeDestination(commit, repository.branch) + (commit.with_tests ? ", with the sealed tests" : "");
  return {
    rows: rows({
      "Key metrics": applying([describeStat(stat), ...proofs(claims), metricsOf(run, unreviewed(run))]).join(" · "),
      "Commit": stat.files > 0 && `${subjectOf(commit.message)} → ${where}`,
      ...rowsOf(claims),
      "Effort": applying([
        count(usage.turns, "turn"),
        usage.repairs > 0 && count(usage.repairs, "repair"),
        usage.retries > 0 && count(usage.retries, "retry", "retries"),
        tokens > 0 ? `${formatTokens(tokens)} tokens` : "tokens unknown",
        `cost ${formatCost(usage)}`,
      ]).join(", "),
    }),
    changed: stat.paths,
  };
}

/** The phases that the person has not approved at a checkpoint of their own. */
export function unreviewed({ plan, state: { checkpoints } }: Run): PlannedPhase[] {
  return plan.phases.filter(({ checkpoint }) => checkpoints[checkpoint ?? 0]?.status !== "approved");
}

/** The claim on the open tests, with how many passed on the untouched code. Any other claim stays as it is. */
export function withCountBefore(claim: Claim, before: Tally | undefined): Claim {
  const [first, ...others] = claim.figures ?? [];
  if (!claim.tests || !before || before.passed === 0) return claim;
  return { ...claim, figures: [`${first} (${before.passed} before)`, ...others] };
}

/** The open tests come last, after the tests that the builder could not see. */
function proofs(claims: Claim[]): string[] {
  return claims.toSorted((a, b) => Number(!!a.tests) - Number(!!b.tests)).flatMap(({ figures = [] }) => figures);
}

function metricsOf(run: Run, phases: PlannedPhase[]): string {
  return declaredMetrics(run, phases).map((figure) => describeFigure(run, figure)).join(", ");
}

function rowsOf(claims: Claim[]): Values {
  return Object.fromEntries(claims.flatMap(({ rows = {} }) => Object.entries(rows)));
}

function rows(values: Values): Panel["rows"] {
  return Object.entries(values).flatMap(([label, value]) => value ? [{ label, value }] : []);
}

function describeStat({ files, added, removed }: DiffStat): string {
  return files === 0 ? "no file changed" : `+${added} -${removed} in ${count(files, "file")}`;
}
