import * as z from "zod/mini";
import { pasteLimit } from "../../agents/settings.ts";
import { agentFor } from "../../config/settings.ts";
import { readInputs } from "../../contracts/workspace_file.ts";
import type { Report } from "../../evidence/report.ts";
import type { Checkout } from "../../git/checkout.ts";
import { candidatesIn } from "../../run/contest.ts";
import { Failure } from "../../run/failure.ts";
import { mayRework } from "../../run/invalidate.ts";
import { outputOf, roundOf } from "../../run/progress.ts";
import { briefOf } from "../../run/questions.ts";
import { nodeState } from "../../run/state.ts";
import { headOf, leavesOf, type StepNode, stepNodes } from "../../run/tree.ts";
import type { Briefing, Input, KindName, StepContext } from "../../steps/kind.ts";
import { kindOf, traitsOf, viewOf } from "../../steps/kinds.ts";
import { fitInputs } from "../../steps/prompts.ts";
import { paragraphs } from "../../text/format.ts";
import type { Run } from "../run.ts";
import { valuesFor } from "../shell.ts";
import { beginRound, converse, validate } from "../turns/converse.ts";
import { handOut } from "../turns/handouts.ts";
import { checkoutOf } from "../workspace/checkouts.ts";
import { planFor } from "../workspace/plan_file.ts";
import { changeOf, verifyChange, workspaceOf } from "../workspace/verification.ts";

/** What the kind of a step or an item is given. Its inputs are read from `source`. */
export function contextOf(run: Run, node: StepNode, source: Checkout): StepContext {
  const { plan, settings } = run;
  const step = run.stepOf(node);
  const earlierSteps = (): StepNode[] => {
    const all = stepNodes(plan.phases);
    return all.slice(0, all.findIndex(({ id }) => id === step.id));
  };
  const context: StepContext = {
    ...viewOf(run, node),
    values: valuesFor(run, node.item),
    test: settings.workspace.test,
    repository: run.state.repository,
    limits: settings.limits,
    workspace: workspaceOf(run),
    head: () => headOf(run.state, node),
    state: () => nodeState(run.state, node.id),
    rivalsOf: <Output>({ name, output }: KindName<Output>): Output[] =>
      candidatesIn(plan, run.state).filter(({ node, chosen }) => !chosen && run.stepOf(node).kind === name)
        .flatMap(({ node }) => z.nullable(output).parse(outputOf(nodeState(run.state, node.id))) ?? []),
    earlier({ name }): StepContext | undefined {
      const found = earlierSteps().findLast((other) => run.stepOf(other).kind === name);
      return found && contextOf(run, leavesOf(run.state, found).at(-1) ?? found, source);
    },
    inputs: () => readInputs(source.dir, step.inputs).files.map(({ text }) => text),
    brief(): string {
      const { files, findings, warnings } = readInputs(source.dir, step.inputs);
      run.warnOnce(warnings);
      // An item that its own step has moved can still be given feedback.
      const lacking = findings.filter(({ path }) => path !== node.item || context.state().request === null);
      if (lacking.length > 0) {
        throw new Failure(`An input cannot be read. Put it in ${source.dir}, and resume.`, lacking);
      }
      const task = kindOf(step).brief?.({ ...context, ...pasted(run, node, files), dir: source.dir }) ?? "";
      return settings.workspace.dir === undefined ? task : paragraphs(task, packageNote(settings.workspace.dir));
    },
    directions: () => briefOf(run.state).directions,
    mayRework: () => mayRework(plan, run.state, node),
    converse: (validator) => converse({ run, node, validator }),
    endSession: () => run.apply({ type: "session", speaker: node.id, session: null }),
    round: (validator) => beginRound({ run, node, validator }),
    answered: (answered) => run.persist({ type: "ending", node, retry: { answered } }),
    validate: (validator) => validate({ run, node, validator }),
    async verify(tree, checks, options): Promise<Report> {
      // Commands need only the files, and most steps have nothing else.
      const change = checks.every(({ is }) => is === "command")
        ? { base: context.head(), tree, working: tree }
        : await changeOf(run, tree, context.head(), source);
      return await verifyChange(run, node.id, change, checks, options);
    },
    mark: (mark) => run.apply({ type: "marked", node, mark }),
    emit: (event) => run.emit(event),
    warnOnce: (warnings) => run.warnOnce(warnings),
  };
  return context;
}

function packageNote(dir: string): string {
  return `The work concerns the package in \`${dir}\`. You are in the repository's root, and every path and command ` +
    "that you are given, or give, starts there.";
}

/** A step's plan and inputs. Where it has both, they share the room that its agent's window has. */
function pasted(run: Run, node: StepNode, files: { path: string; text: string }[]): Pick<Briefing, "plan" | "inputs"> {
  const step = run.stepOf(node);
  const agent = agentFor(run.settings, roundOf(nodeState(run.state, node.id))?.fallback ?? step.agent ?? "default");
  const plan = planFor(run, node);
  const others = files.filter(({ path }) => path !== plan?.path);
  const room = (agent ? pasteLimit(agent) : Infinity) / (plan && others.length > 0 ? 2 : 1);
  return { plan: plan && { ...plan, room }, inputs: inputsFor(run, node, others, room) };
}

/**
 * A step's inputs for the agent that now works on it: pasted as far as they fit its window, and otherwise named. A step
 * that does not work where they were read gets a copy of each named one.
 */
function inputsFor(run: Run, node: StepNode, files: { path: string; text: string }[], room: number): Input[] {
  const inputs = fitInputs(files, room);
  if (!traitsOf(run.stepOf(node)).ownCheckout || inputs.every(({ text }) => text !== null)) return inputs;
  const { dir } = checkoutOf(run, node);
  return inputs.map((input, index) =>
    input.text === null ? { path: handOut(dir, input.path, files[index].text), text: null } : input
  );
}
