import { confidenceIn, isLowFlag } from "../../evidence/confidence.ts";
import { applying, type Claim } from "../../evidence/evidence.ts";
import { workBase } from "../../git/repository.ts";
import { deliverable } from "../../git/squash.ts";
import type { Panel } from "../../run/panel.ts";
import { DELIVERY } from "../../run/pipeline.ts";
import type { PlannedPhase } from "../../run/plan.ts";
import { nodeState } from "../../run/state.ts";
import { leavesOf, phaseNode, phasesUnderReview, stepNodes } from "../../run/tree.ts";
import { claimsIn } from "../../steps/claims.ts";
import { declaredFiles } from "../artifacts.ts";
import { examine } from "../flags/examine.ts";
import type { Run } from "../run.ts";
import { deliveryFigures, phaseFigures, unreviewed, withCountBefore } from "./figures.ts";
import { describeGate, readGates } from "./gates.ts";
import { rankingClaims } from "./ranking.ts";
import * as own from "./run_claims.ts";
import { concernsClaim, lastWords } from "./words.ts";

/** What the checkpoint at the end of `phase` shows. */
export async function buildPanel(run: Run, phase: PlannedPhase): Promise<Panel> {
  const { pipeline, plan, state, worktree } = run;
  const phases = phasesUnderReview(plan, state, phase);
  const work = phase.id === DELIVERY ? await deliverable(state.repository, worktree, state.head) : null;
  const ofRun = claimsIn(pipeline, state, plan.phases);
  const ofSteps = ofRun.filter(({ node, claim }) => claim.lasting || phases.includes(node.phase)).map(({ claim }) =>
    claim
  );
  const tested = ofRun.findLast(({ claim }) => claim.tests)?.claim;
  const examined = await examine(run, phase.id, work?.base ?? await workBase(state.repository, state.head), tested);
  const claims: Claim[] = [
    work ? own.deliveryClaim(run, work) : own.spoiledClaim(run, phases),
    own.feedbackClaim(run),
    ...ofSteps.map((claim) => withCountBefore(claim, examined.before)),
    await own.staleClaim(run, ofSteps),
    own.skippedClaim(run, phases),
    ...rankingClaims(run, phases, work !== null),
    concernsClaim(run, phases, examined.paths),
    examined.claim,
    own.uncommittedClaim(run),
    own.sandboxClaim(run),
  ];
  const flags = claims.flatMap(({ flags = [] }) => flags)
    .toSorted((a, b) => Number(isLowFlag(b)) - Number(isLowFlag(a)))
    .map((flag) => ({ ...flag, path: run.clean(flag.path), message: run.clean(flag.message) }));
  const figures = await (work ? deliveryFigures(run, work, claims) : phaseFigures(run, phases, claims));
  const gates = readGates(run, phase, flags);
  const rows = [
    ...figures.rows,
    ...applying([gates.length > 0 && { label: "Gates", value: gates.map(describeGate).join(", ") }]),
  ];
  const notes = [
    ...gates.filter(({ breached }) => breached).map((gate) => `A gate is breached: ${describeGate(gate)}.`),
    ...claims.flatMap(({ notes = [] }) => notes),
  ];
  // A checkpoint answers for the work since the last feedback, and Delivery for the whole run.
  const marks = stepNodes(phases).flatMap((node) => leavesOf(state, node)).map(({ id }) => nodeState(state, id))
    .flatMap(({ marks, past_marks }) => work ? [...past_marks, ...marks] : marks);
  return {
    title: work ? "Delivery" : `${pipeline.phases[plan.phases.indexOf(phase)].name} Complete`,
    artifacts: declaredFiles(run, phases, worktree.dir),
    changed: figures.changed.map((path) => run.clean(path)),
    rows: rows.map(({ label, value }) => ({ label, value: run.clean(value) })),
    confidence: confidenceIn(claims, marks),
    duration_ms: phases.reduce((sum, phase) => sum + nodeState(state, phaseNode(phase).id).elapsed_ms, 0),
    flags,
    gates,
    notes: notes.map((note) => run.clean(note)),
    findings: [],
    last_words: lastWords(run, work ? unreviewed(run) : phases),
    blocked: own.isBlocked(run),
  };
}
