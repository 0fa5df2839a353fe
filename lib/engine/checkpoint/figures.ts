import { applying, type Claim } from "../../evidence/evidence.ts";
import { type DiffStat, diffStat, isRunDocument } from "../../git/changes.ts";
import type { Deliverable } from "../../git/squash.ts";
import type { Panel } from "../../run/panel.ts";
import type { PlannedPhase } from "../../run/plan.ts";
import { nodeState } from "../../run/state.ts";
import { phaseNode, stepNodes } from "../../run/tree.ts";
import { kindOf } from "../../steps/kinds.ts";
import { count, formatCost, formatTokens } from "../../text/format.ts";
import { begunIn } from "../artifacts.ts";
import type { Run } from "../run.ts";
import { declaredMetrics, describeFigure } from "./metrics.ts";

type Values = Record<string, string | false | null | undefined>;

/** The rows of the panel at the end of `phases`, of whose steps these claims are made. */
export async function phaseRows(run: Run, phases: PlannedPhase[], claims: Claim[]): Promise<Panel["rows"]> {
  const { state } = run;
  const kinds = begunIn(run, phases).map((node) => kindOf(run.stepOf(node)));
  const from = phases.map((phase) => nodeState(state, phaseNode(phase).id).began).find(Boolean) ?? state.head;
  const stat = (counts?: (path: string) => boolean): Promise<DiffStat> =>
    diffStat(state.repository, from, state.head, counts);
  const source = (): Promise<DiffStat> => stat((path) => !isRunDocument(path));
  const builds = kinds.some(({ buildsCode }) => buildsCode);
  // Full's documents are written before the build, by agents that were told to leave the code alone.
  const early = run.pipeline.name === "full" && !builds && kinds.some(({ role }) => role === "author") &&
    await source();
  const figures = applying([
    ...declaredMetrics(run, phases).map((figure) => describeFigure(run, figure)),
    builds && describeStat(await source()),
    ...claims.flatMap(({ figures = [] }) => figures),
  ]);
  const turns = count(stepNodes(phases).reduce((sum, { id }) => sum + nodeState(state, id).turns, 0), "turn");
  return rows({
    "Key metrics": (figures.length > 0 ? figures : [describeStat(await stat()), turns]).join(", "),
    "Source": early && early.files > 0 && `${describeStat(early)}, before the build`,
    ...rowsOf(claims),
  });
}

/** The rows of the final report. */
export async function deliveryRows(run: Run, work: Deliverable, claims: Claim[]): Promise<Panel["rows"]> {
  const { usage, repository, checkpoints } = run.state;
  const tokens = usage.input_tokens + usage.output_tokens;
  const unreviewed = run.plan.phases.filter(({ checkpoint }) => checkpoints[checkpoint ?? 0]?.status !== "approved");
  return rows({
    "Key metrics": [
      describeStat(await diffStat(repository, work.base, work.tree)),
      ...declaredMetrics(run, unreviewed).map((figure) => describeFigure(run, figure)),
    ].join(", "),
    "Merges into": repository.branch,
    "Results": claims.flatMap(({ figures = [] }) => figures).join(", "),
    ...rowsOf(claims),
    "Effort": applying([
      count(usage.turns, "turn"),
      count(usage.repairs, "repair"),
      usage.retries > 0 && count(usage.retries, "retry", "retries"),
      tokens > 0 ? `${formatTokens(tokens)} tokens` : "tokens unknown",
      `cost ${formatCost(usage)}`,
    ]).join(", "),
  });
}

function rowsOf(claims: Claim[]): Values {
  return Object.fromEntries(claims.flatMap(({ rows = {} }) => Object.entries(rows)));
}

function rows(values: Values): Panel["rows"] {
  return Object.entries(values).flatMap(([label, value]) => value ? [{ label, value }] : []);
}

function describeStat({ files, added, removed }: DiffStat): string {
  return `${count(files, "file")} changed, +${added} -${removed} lines`;
}
