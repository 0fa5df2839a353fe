import { phasesSchema, type WrittenPhase, type WrittenStep } from "./phases_schema.ts";
import { DELIVERY, type Phase, type Step } from "./pipeline.ts";
import { readStep } from "./read_step.ts";
import type { Settings } from "./settings.ts";
import type { Place } from "./source.ts";

/** The checked phases of the `phases` list written at `place`. */
export function readPhases(value: unknown, place: Place, settings: Settings): Phase[] {
  const claimPhase = uniqueIds("phase");
  const claimStep = uniqueIds("step");
  const earlier: Step[] = [];
  return place.check(phasesSchema, value).map((phase, index) => {
    const { id, name = id, checkpoint = true } = phase;
    claimPhase(id, place.at(index, "id"));
    const steps = stepsOf(phase, place.at(index)).map(([written, at], number, all) => {
      const step = readStep(written, written.id ?? (all.length === 1 ? id : `${id}-${number + 1}`), at, settings);
      claimStep(step.id, at.at("id"));
      const problem = orderProblem(step, earlier, settings);
      if (problem) at.at("uses").fail(problem);
      earlier.push(step);
      return step;
    });
    return { id, name, checkpoint, steps };
  });
}

function stepsOf(
  { name: _name, checkpoint: _checkpoint, steps, ...inline }: WrittenPhase,
  place: Place,
): [WrittenStep, Place][] {
  if (!steps) return [[inline, place]];
  const stray = Object.keys(inline).find((key) => key !== "id");
  if (stray) place.at(stray).fail(`this phase has "steps", so "${stray}" belongs in one of them`, "key");
  return steps.map((step, index) => [step, place.at("steps", index)]);
}

/** Ids name files, and some file systems ignore case. */
function uniqueIds(what: string): (id: string, place: Place) => void {
  const seen = new Set<string>();
  return (id, place) => {
    const key = id.normalize("NFC").toLowerCase();
    if (key === DELIVERY) place.fail(`the id "${DELIVERY}" is taken: Delivery is appended to every pipeline`);
    if (seen.has(key)) place.fail(`duplicate ${what} id "${id}"; give each ${what} its own`);
    seen.add(key);
  };
}

function orderProblem({ kind }: Step, earlier: Step[], { workspace }: Settings): string | undefined {
  const after = (wanted: string): boolean => earlier.some((step) => step.kind === wanted);
  if (kind === "seal" && after("seal")) return 'a pipeline can have only one step with "uses: seal"';
  if (kind === "harden" && !(after("seal") && after("build"))) {
    return '"uses: harden" needs an earlier "uses: seal" and an earlier "uses: build"';
  }
  if (kind === "validate" && !after("seal") && !after("build") && workspace.test === undefined) {
    return '"uses: validate" has no tests to run; put a "seal" or "build" step before it, or set workspace.test';
  }
  return undefined;
}
