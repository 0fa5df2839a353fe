import { isLowFlag } from "../../evidence/confidence.ts";
import type { Flag } from "../../evidence/evidence.ts";
import type { Panel } from "../../run/panel.ts";
import { describeBounds } from "../../run/pipeline.ts";
import type { PlannedPhase } from "../../run/plan.ts";
import { claimsIn } from "../../steps/claims.ts";
import type { Run } from "../run.ts";
import { declaredMetrics } from "./metrics.ts";

type GateReading = Panel["gates"][number];

/** The gates of a phase, with their values now. Where several steps declare a label, the last one counts. */
export function readGates(run: Run, phase: PlannedPhase, flags: Flag[]): GateReading[] {
  const { pipeline, plan, state } = run;
  const gates = pipeline.phases.find(({ id }) => id === phase.id)?.gates ?? [];
  if (gates.length === 0) return [];
  const values = new Map<string, number | null>([
    ...claimsIn(pipeline, state, plan.phases).flatMap(({ claim }) => Object.entries(claim.metrics ?? {})),
    ["flags", flags.length],
    ["low_flags", flags.filter(isLowFlag).length],
    ["cost_usd", state.usage.turns === 0 ? 0 : state.usage.cost_usd],
    ...declaredMetrics(run, plan.phases).map(({ label, value }) => [label, value] as const),
  ]);
  return gates.map(({ metric, min, max }) => {
    const value = values.get(metric) ?? null;
    return { metric, value, min, max, breached: value === null || value < (min ?? value) || value > (max ?? value) };
  });
}

/** "open questions 2 (max 0)". */
export function describeGate(gate: GateReading): string {
  return `${gate.metric} ${gate.value ?? "unknown"} (${describeBounds(gate)})`;
}
