// What the steps of the review pipeline come to when the work, and perhaps its sealed tests, exist already.

import { type Pipeline, type Step, stepsOf } from "../run/pipeline.ts";
import { outputsIn, type StoredRun, traitsOf } from "./kinds.ts";
import { type Seal, seal, suitesOf } from "./seal.ts";
import { type Measurement, validate } from "./validate.ts";
import { openVault, storeFiles } from "./vault.ts";

/** What a run's sealers have sealed. */
export function sealsOf(run: StoredRun): Seal[] {
  return outputsIn(run).filter(({ kind }) => kind === seal).map(({ output }) => seal.output.parse(output));
}

/** Only a goal needs a reviewer, and only sealed tests need the steps that measure them. */
export function stepsNeeded(
  whole: Pipeline,
  hasGoal: boolean,
  earlier: StoredRun | undefined,
  isReport = false,
): Pipeline {
  const sealer = earlier && sealsOf(earlier).length > 0 &&
    stepsOf(earlier.pipeline).find((step) => traitsOf(step).seals);
  const isSealed = hasGoal || Boolean(sealer);
  const needs: Record<string, boolean> = {
    seal: isSealed,
    build: true,
    validate: isSealed,
    harden: isSealed && !isReport,
    review: hasGoal,
  };
  const phases = whole.phases.map((phase) => ({
    ...phase,
    steps: phase.steps.filter(({ id }) => needs[id])
      .map((step) => sealer && step.id === "seal" ? { ...step, agent: sealer.agent, agents: sealer.agents } : step),
  }));
  return { ...whole, phases: phases.filter(({ steps }) => steps.length > 0) };
}

/** Copies the sealed tests of `earlier` to the vault of the run in `runDir`. */
export function copySuites(earlier: StoredRun, runDir: string): void {
  for (const suite of sealsOf(earlier).flatMap(suitesOf)) storeFiles(runDir, suite, openVault(earlier.dir, suite));
}

/** The output with which a step counts as done, given these seals; undefined if it is skipped. */
export function givenOutput(
  { kind }: Step,
  attempt: string | undefined,
  seals: Seal[],
): Seal | Measurement | undefined {
  if (kind === validate.name) return { builders: [null], hardening: null };
  return kind === seal.name ? seals.find(({ by }) => by === attempt) : undefined;
}
