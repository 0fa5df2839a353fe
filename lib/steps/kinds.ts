// Every kind of step, and what the steps of a stored run have produced, declared and found.

import { GatehouseError } from "../errors.ts";
import type { Evidence } from "../evidence/evidence.ts";
import type { Report } from "../evidence/report.ts";
import { type Pipeline, stepOf, stepsOf } from "../run/pipeline.ts";
import { outputOf } from "../run/progress.ts";
import { nodeState, type State } from "../run/state.ts";
import { leavesOf, type Plan, type PlannedPhase, type StepNode, stepNodes } from "../run/tree.ts";
import type { Check, SealedCheck } from "../verify/check.ts";
import { agent } from "./agent.ts";
import { build } from "./build.ts";
import { command } from "./command.ts";
import { harden } from "./harden.ts";
import type { KindName, StepKind, StepView, Traits } from "./kind.ts";
import { review } from "./review.ts";
import { seal } from "./seal.ts";
import { validate } from "./validate.ts";

/** Every kind of step. */
export const KINDS: StepKind[] = [agent, command, review, seal, build, validate, harden];

/** A run's state, and what is needed to make sense of it. */
export interface StoredRun {
  dir: string;
  pipeline: Pipeline;
  plan: Plan;
  state: State;
}

/** A step, an item or an attempt that has finished, and its output. */
interface Produced {
  node: StepNode;
  kind: StepKind;
  output: unknown;
}

/** The kind of a step. */
export function kindOf({ kind }: { kind: string }): StepKind {
  const found = KINDS.find(({ name }) => name === kind);
  if (!found) throw new Error(`no kind of step is named "${kind}"`);
  return found;
}

/** What the engine may know of a step's kind. */
export function traitsOf(step: { kind: string }): Traits {
  return kindOf(step).traits;
}

/** The outputs of the steps of these phases, in order. A step that is working again still has its last one. */
export function outputsIn({ pipeline, plan, state }: StoredRun, phases: PlannedPhase[] = plan.phases): Produced[] {
  const kinds = new Map(stepsOf(pipeline).map((step) => [step.id, kindOf(step)]));
  const isLive = ({ id }: StepNode): boolean => nodeState(state, id).progress.is !== "skipped";
  return stepNodes(phases).filter(isLive).flatMap((node) => leavesOf(state, node)).filter(isLive).flatMap((node) => {
    const [kind, own] = [kinds.get(node.step.id), nodeState(state, node.id)];
    const isThere = own.progress.is === "done" || own.previous !== null;
    return kind && isThere ? [{ node, kind, output: parsedOutput(kind, node, outputOf(own)) }] : [];
  });
}

/** A node as its kind sees it. */
export function viewOf(run: StoredRun, node: StepNode): StepView {
  const { id, attempt, item, task } = node;
  return {
    id,
    attempt,
    step: stepOf(run.pipeline, node),
    task,
    owner: { step: node.step.id, item, task: task?.number, id },
    params: run.pipeline.params,
    runDir: run.dir,
    outputsOf<Output>(...kinds: KindName<Output>[]): Output[] {
      const order = stepNodes(run.plan.phases).map(({ id }) => id);
      const isVisible = (other: StepNode): boolean =>
        other.step === node.step
          ? other.attempt === attempt
          : order.indexOf(other.step.id) < order.indexOf(node.step.id);
      return outputsIn(run).filter(({ node, kind }) => kinds.some(({ name }) => name === kind.name) && isVisible(node))
        .map(({ output }) => output as Output);
    },
  };
}

/** The checks that these steps declare. By default they are all whose work is in the run's files. A step speaks for its tasks. */
export function declaredChecks(run: StoredRun, steps: Produced[] = outputsIn(run)): Check[] {
  return steps.filter(({ node }) => !node.task && nodeState(run.state, node.id).progress.is === "done")
    .flatMap(({ node, kind, output }) => kind.checks(viewOf(run, node), output));
}

/** The run's sealed suites, without those of a recheck. */
export function sealedSuites(run: StoredRun): SealedCheck[] {
  return declaredChecks(run).flatMap((check) => check.is === "sealed" && !check.suite.isRecheck ? [check] : []);
}

/** The last evidence on each topic that the steps give. Those with the `outdated` ids looked at other files. */
export function evidenceIn(
  run: StoredRun,
  report: Pick<Report, "results">,
  outdated: string[] = [],
): { node: StepNode; evidence: Evidence }[] {
  const { pipeline, state: { sandboxed } } = run;
  const byTopic = new Map<string, { node: StepNode; evidence: Evidence }>();
  const all = outputsIn(run).filter(({ node, output }) => !node.task && output !== null);
  for (const { node, kind, output } of all) {
    const together = all.filter((other) => other.node.step === node.step).map(({ output }) => output);
    const view = {
      ...viewOf(run, node),
      pipeline,
      sandboxed,
      report,
      together,
      isOutdated: outdated.includes(node.id),
    };
    for (const [topic, evidence] of Object.entries(kind.evidence(view, output))) byTopic.set(topic, { node, evidence });
  }
  return [...byTopic.values()];
}

/** A stored output never changes, and all are asked for whenever the state is stored. */
const parsedOutputs = new WeakMap<object, unknown>();

function parsedOutput({ output: schema }: StepKind, { id }: StepNode, stored: unknown): unknown {
  if (stored instanceof Object && parsedOutputs.has(stored)) return parsedOutputs.get(stored);
  const { data, error } = schema.safeParse(stored);
  if (error) {
    throw new GatehouseError(`The stored output of step ${id} is damaged, at "${error.issues[0].path.join(".")}".`);
  }
  if (stored instanceof Object) parsedOutputs.set(stored, data);
  return data;
}
