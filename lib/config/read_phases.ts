import { DELIVERY, type Gate, type Phase, RUN_FIGURES, type Step } from "../run/pipeline.ts";
import { kindOf } from "../steps/kinds.ts";
import { didYouMean } from "../text/suggest.ts";
import { phasesSchema, type WrittenPhase, type WrittenStep } from "./phases_schema.ts";
import { type Project, readStep } from "./read_step.ts";
import { readCommand } from "./read_template.ts";
import type { Place } from "./source.ts";

/** The checked phases of the `phases` list written at `place`. */
export function readPhases(value: unknown, place: Place, project: Project): Phase[] {
  const claimPhase = uniqueIds("phase");
  const claimStep = uniqueIds("step");
  const hasTests = project.settings.workspace.test !== undefined;
  const written = place.check(phasesSchema, value);
  const ids = written.flatMap(({ id, steps }) => steps?.map((step) => step.id) ?? id);
  const earlier: Step[] = [];
  return written.map((phase, index) => {
    const { id, name = id, checkpoint = true } = phase;
    const at = place.at(index);
    const parallel = phase.steps !== undefined && phase.parallel === true;
    const before = earlier.length;
    claimPhase(id, at.at("id"));
    const steps = stepsOf(phase, at).map(([written, at], number, all) => {
      const step = readStep(written, written.id ?? (all.length === 1 ? id : `${id}-${number + 1}`), at, project);
      claimStep(step.id, at.at("id"));
      // Steps that run side by side cannot count on one another.
      const finished = parallel ? earlier.slice(0, before) : earlier;
      const kinds = (steps: Step[]): string[] => steps.map(({ kind }) => kind);
      const problem = [finished, earlier].map((steps) => kindOf(step).misplaced?.(kinds(steps), { hasTests })).find(
        Boolean,
      );
      if (problem) at.at("uses").fail(problem);
      if (parallel && kindOf(step).undoable) {
        at.at("uses").fail(`"uses: ${step.kind}" may have to undo its work, so it cannot run side by side with others`);
      }
      if (parallel && step.agents.length > 0 && kindOf(step).weigh) {
        at.at("agents").fail("competing builders run side by side with each other, so their phase cannot be parallel");
      }
      checkOnFail(step, finished, ids, at.at("on_fail"));
      earlier.push(step);
      return step;
    });
    const when = phase.when === undefined
      ? null
      : readCommand(phase.when, at.at("when"), { ...project, hasItem: false });
    return { id, name, checkpoint, steps, parallel, when, gates: readGates(phase, earlier, at.at("gates")) };
  });
}

function stepsOf(phase: WrittenPhase, place: Place): [WrittenStep, Place][] {
  const { name: _name, checkpoint: _checkpoint, gates: _gates, when: _when, steps, ...inline } = phase;
  if (!steps) return [[inline, place]];
  const stray = Object.keys(inline).find((key) => key !== "id" && key !== "parallel");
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

function checkOnFail(step: Step, finished: Step[], ids: unknown[], place: Place): void {
  const { on_fail: id, contract } = step;
  if (id === null) return;
  const authors = finished.filter((other) => kindOf(other).role === "author").map((other) => other.id);
  const choice = authors.length > 0 ? `choose ${authors.join(", ")}` : "no agent works on the files before this step";
  if (finished.some((other) => other.id === id) && !authors.includes(id)) {
    place.fail(`step "${id}" has no agent that could mend the work; ${choice}`);
  }
  if (!authors.includes(id)) {
    const fact = ids.includes(id)
      ? `step "${id}" does not end before this one`
      : `no step is named "${id}"${didYouMean(id, authors)}`;
    place.fail(`${fact}; "on_fail" names an earlier step: ${choice}`);
  }
  if (kindOf(step).role === "author" && contract.checks.length === 0) {
    place.fail('"on_fail" sends failed "checks" back, and this step has none', "key");
  }
}

function readGates({ gates = {}, checkpoint }: WrittenPhase, steps: Step[], place: Place): Gate[] {
  const known = [...new Set([...steps.flatMap(({ metrics }) => metrics.map(({ label }) => label)), ...RUN_FIGURES])];
  return Object.entries(gates).map(([metric, { min = null, max = null }]) => {
    if (checkpoint === false) place.fail("a gate pauses at its phase's checkpoint, and this phase has none", "key");
    const at = place.at(metric);
    if (!known.includes(metric)) {
      at.fail(
        `no metric is named "${metric}"${didYouMean(metric, known)}; up to here there are ${known.join(", ")}`,
        "key",
      );
    }
    if (min === null && max === null) at.fail(`the gate "${metric}" needs "min" or "max"`);
    if (min !== null && max !== null && min > max) at.fail(`no value is at least ${min} and at most ${max}`);
    return { metric, min, max };
  });
}
