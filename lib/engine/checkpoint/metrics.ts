import { measureMetric } from "../../contracts/sections.ts";
import type { PlannedPhase } from "../../run/plan.ts";
import { nodeState } from "../../run/state.ts";
import { placeholdersIn } from "../../run/template.ts";
import { leavesOf, stepNodes } from "../../run/tree.ts";
import type { Run } from "../run.ts";

/** A figure that a step declares. Its value is null if its heading was not found. */
export interface Figure {
  label: string;
  value: number | null;
}

/** The `metrics` of the steps of these phases. Those of a `for_each` step are added up over its items' files. */
export function declaredMetrics(run: Run, phases: PlannedPhase[]): Figure[] {
  const ran = stepNodes(phases).filter(({ id }) => nodeState(run.state, id).progress.is === "done");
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
    return [...totals].map(([label, value]) => ({ label, value }));
  });
}

/** "3 user stories". A person's own labels stay as they wrote them, and a built-in one has its singular. */
export function describeFigure({ pipeline }: Run, { label, value }: Figure): string {
  if (value === null) return `${label} not found`;
  const singular = label.replace(/ies$/, "y").replace(/criteria$/, "criterion").replace(/s$/, "");
  return `${value} ${value === 1 && pipeline.name !== "custom" ? singular : label}`;
}
