import { readInputs } from "../../contracts/workspace_file.ts";
import type { Checkout } from "../../git/checkout.ts";
import { candidatesIn } from "../../run/contest.ts";
import { Failure } from "../../run/failure.ts";
import { outputOf } from "../../run/progress.ts";
import { mayRework } from "../../run/rework.ts";
import { nodeState } from "../../run/state.ts";
import { headOf, leavesOf, type StepNode, stepNodes } from "../../run/tree.ts";
import { outputsIn } from "../../steps/claims.ts";
import { kindOf } from "../../steps/kinds.ts";
import type { KindName, StepContext } from "../../steps/shared/context.ts";
import { paragraphs } from "../../steps/shared/prompts.ts";
import type { Run } from "../run.ts";
import { inCopy } from "../setup.ts";
import { runShell, valuesFor } from "../shell.ts";
import { beginRound, converse, validate } from "../turns/converse.ts";
import { inputsFor } from "./inputs.ts";

/** What the kind of a step or an item is given. Its inputs are read from `source`. */
export function contextOf(run: Run, node: StepNode, source: Checkout): StepContext {
  const { pipeline, plan, settings } = run;
  const step = run.stepOf(node);
  const earlierSteps = (): StepNode[] => {
    const all = stepNodes(plan.phases);
    return all.slice(0, all.findIndex(({ id }) => id === step.id));
  };
  const context: StepContext = {
    id: node.id,
    attempt: node.attempt,
    step,
    values: valuesFor(run, node.item),
    params: pipeline.params,
    test: settings.workspace.test,
    repository: run.state.repository,
    runDir: run.dir,
    limits: settings.limits,
    head: () => headOf(run.state, node),
    state: () => nodeState(run.state, node.id),
    outputsOf<Output>(...kinds: KindName<Output>[]): Output[] {
      const earlier = new Set(earlierSteps().map(({ id }) => id));
      const isVisible = ({ step: { id }, attempt }: StepNode): boolean =>
        earlier.has(id) || (id === step.id && attempt === node.attempt);
      return outputsIn(pipeline, run.state, plan.phases)
        .filter(({ node, step }) => isVisible(node) && kinds.some(({ name }) => name === step.kind))
        .map(({ output }) => output as Output);
    },
    rivalsOf: <Output>({ name }: KindName<Output>): Output[] =>
      candidatesIn(plan, run.state).filter(({ node, chosen }) => !chosen && run.stepOf(node).kind === name)
        .flatMap(({ node }) => outputOf(nodeState(run.state, node.id)) as Output ?? []),
    earlier({ name }): StepContext | undefined {
      const found = earlierSteps().findLast((other) => run.stepOf(other).kind === name);
      return found && contextOf(run, leavesOf(run.state, found)[0] ?? found, source);
    },
    brief(): string {
      const { files, findings, warnings } = readInputs(source.dir, step.inputs);
      run.warnOnce(warnings);
      // An item that its own step has moved can still be given feedback.
      const lacking = findings.filter(({ path }) => path !== node.item || context.state().request === null);
      if (lacking.length > 0) {
        throw new Failure(`An input cannot be read. Put it in ${source.dir}, and resume.`, lacking);
      }
      const task = kindOf(step).brief?.({ ...context, inputs: inputsFor(run, node, files), dir: source.dir }) ?? "";
      return settings.workspace.dir === undefined ? task : paragraphs(task, packageNote(settings.workspace.dir));
    },
    mayRework: () => mayRework(plan, run.state, node),
    converse: (site) => converse({ run, node, site }),
    endSession: () => run.note({ type: "session", speaker: node.id, session: null }),
    round: (site) => beginRound({ run, node, site }),
    answered: (answered) => run.record({ type: "ending", node, tally: { answered } }),
    validate: (site) => validate({ run, node, site }),
    shell: (job) => runShell(run, { step: step.id, item: node.item, id: node.id }, job),
    inCopy: (commit, work) => inCopy(run, step.id, commit, work),
    mark: (mark) => run.note({ type: "marked", node, mark }),
    emit: (event) => run.emit(event),
    notice: (level, message) => run.notice(level, message),
    warnOnce: (warnings) => run.warnOnce(warnings),
    clean: (text) => run.clean(text),
  };
  return context;
}

function packageNote(dir: string): string {
  return `The work concerns the package in \`${dir}\`. You are in the repository's root, and every path and command ` +
    "that you are given, or give, starts there.";
}
