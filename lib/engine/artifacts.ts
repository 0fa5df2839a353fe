import { escapeGlob, expand } from "../contracts/glob.ts";
import { stepsOf } from "../run/pipeline.ts";
import type { PlannedPhase } from "../run/plan.ts";
import { nodeState } from "../run/state.ts";
import { forItem } from "../run/template.ts";
import { leavesOf, type StepNode, stepNodes } from "../run/tree.ts";
import { kindOf } from "../steps/kinds.ts";
import type { StoredRun } from "../store/projection.ts";

/** The steps and items of these phases that have begun, and have not been skipped since. */
export function begunIn({ state }: StoredRun, phases: PlannedPhase[]): StepNode[] {
  const hasBegun = ({ id }: StepNode): boolean =>
    nodeState(state, id).began !== null && nodeState(state, id).progress.is !== "skipped";
  return stepNodes(phases).filter(hasBegun).flatMap((node) => leavesOf(state, node)).filter(hasBegun);
}

/** The files under `root` that the begun steps of these phases declare, or that Gatehouse writes for them. */
export function declaredFiles(run: StoredRun, phases: PlannedPhase[], root: string): string[] {
  const steps = new Map(stepsOf(run.pipeline).map((step) => [step.id, step]));
  const patterns = begunIn(run, phases).flatMap(({ step: { id }, item }) => {
    const step = steps.get(id);
    if (!step || kindOf(step).ownCheckout) return [];
    const { artifacts } = (item === null ? step : forItem(step, item)).contract;
    return [...artifacts.map(({ path }) => path), ...(kindOf(step).reports ?? []).map(escapeGlob)];
  });
  return [...new Set([...new Set(patterns)].flatMap((pattern) => expand(root, pattern)))];
}
