import { DELIVERY } from "../../config/pipeline.ts";
import { formatFinding } from "../../contracts/contract.ts";
import { validateArtifacts } from "../../contracts/validate.ts";
import { type Deliverable, deliverable } from "../../git/deliver.ts";
import { describeCycle, weakIndependence } from "../../seal/gap_report.ts";
import type { Panel, PhaseState, State, StepState } from "../../store/state.ts";
import { listSome } from "../../text/format.ts";
import { oneLine } from "../../text/sanitize.ts";
import { declaredFiles } from "../artifacts.ts";
import { assignmentsOf, phasesUnderReview, stepsOf } from "../progress.ts";
import type { Run } from "../run.ts";
import { applying, confidenceIn, feedbackChangedNothing } from "./confidence.ts";
import { deliveryRows, phaseRows } from "./figures.ts";

const LISTED = 8;

/** What the checkpoint at the end of `phase` shows. */
export function buildPanel(run: Run, phase: PhaseState): Panel {
  const { state, worktree } = run;
  const phases = phasesUnderReview(state, phase);
  const steps = stepsOf(phases);
  const work = phase.id === DELIVERY ? deliverable(state, worktree) : null;
  const spoiled = work ? [] : spoiledArtifacts(run, steps);
  const worries = applying([
    spoiled.length > 0 && "a later step spoiled an artifact",
    work && state.delivery.problems.length > 0 && "checks fail on the merged result",
  ]);
  return {
    title: work ? "Delivery" : `${phase.name} Complete`,
    artifacts: declaredFiles(run, phases),
    rows: (work ? deliveryRows(run, work) : phaseRows(run, phases)).map((row) => ({
      ...row,
      value: run.clean(row.value),
    })),
    confidence: confidenceIn(state, steps, worries),
    duration_ms: steps.reduce((sum, step) => sum + step.elapsed_ms, 0),
    notes: applying([
      ...(work ? deliveryNotes(state, work) : []),
      feedbackChangedNothing(state) && "Nothing changed: the agent left the files as they were before your feedback.",
      ...spoiled,
      ...(steps.some(({ kind }) => kind === "validate" || kind === "harden") ? gapNotes(state) : []),
      ...sealNotes(state),
    ]).map((note) => run.clean(note)),
    findings: [],
  };
}

/** The last step's artifacts have just been validated; those of the steps before it may have been changed since. */
function spoiledArtifacts({ pipeline, worktree }: Run, steps: StepState[]): string[] {
  const earlier = steps.slice(0, -1).flatMap((step) => assignmentsOf(pipeline, step));
  const { findings } = validateArtifacts(worktree.dir, earlier.flatMap(({ spec }) => spec.contract.artifacts), null);
  return findings.slice(0, LISTED).map((finding) => `No longer valid: ${formatFinding(finding)}`);
}

function deliveryNotes({ delivery, repository, byproducts }: State, work: Deliverable): string[] {
  const moved = delivery.onto !== repository.base && delivery.onto !== work.base;
  return applying([
    delivery.obstacle && `Nothing was merged. ${delivery.obstacle}`,
    moved &&
    `${repository.branch} has moved since the run began. The results above are for the work merged with ` +
      `${delivery.onto.slice(0, 10)}; approve to deliver that.`,
    ...delivery.problems.map((problem) => `On the merged result: ${problem}`),
    work.ignored.length > 0 &&
    `git ignores these, so they are copied and not committed: ${listSome(work.ignored, LISTED)}.`,
    byproducts.length > 0 && `Left by set-up or checks, and not committed: ${listSome(byproducts, LISTED)}.`,
  ]);
}

function gapNotes(state: State): string[] {
  const { measurement, hardening } = state;
  const failing = measurement?.failures.map(({ test_name }) => test_name) ?? [];
  return applying([
    measurement?.problem
      ? `No sealed test counts as passed: ${measurement.problem}.`
      : failing.length > 0 && `Sealed tests that ${hardening ? "still " : ""}fail: ${listSome(failing, LISTED)}.`,
    ...(hardening?.cycles ?? []).map((cycle, index) =>
      cycle.worse && `Hardening cycle ${index + 1}: ${describeCycle(cycle)}`
    ),
    hardening?.dispute &&
    `The builder disputes ${listSome(hardening.dispute.tests, LISTED)}: "${oneLine(hardening.dispute.text, 400)}" ` +
      "If it is right, send the sealer your feedback with Modify (--step seal).",
    measurement?.gap_score === 0 && weakIndependence(state) !== null &&
    "Independence is weak: the sealer and the builder are not known to be different model families.",
  ]);
}

function sealNotes({ seal, sandboxed }: State): string[] {
  if (!seal) return [];
  return applying([
    !sandboxed && "The seal is not enforced: without the sandbox, an agent could read the vault.",
    seal.history_exposed && "The seal is not enforced: the sealer's agent saves its session outside the vault.",
  ]);
}
