// How questions, answers and feedback change a run's state.

import { combined, suitesIn } from "../evidence/report.ts";
import { type Asked, type Brief, confidenceWith, describeAnswer, isPending, type Question } from "./brief.ts";
import { invalidate } from "./invalidate.ts";
import { nodeState, type State } from "./state.ts";
import { leavesOf, type Plan, type StepNode, stepNodes, subtreeOf } from "./tree.ts";

/** The questions that stand. An unanswered one goes with a losing attempt, unless the winner worked from it. */
export function questionsIn(state: State): Question[] {
  return state.questions.filter(({ step, attempt, question, answer, relied, withdrawn }) => {
    if (answer !== null || withdrawn) return answer !== null;
    const { ranking } = nodeState(state, step);
    if (ranking === null || ranking.chosen === attempt) return true;
    const winner = `${step}@${ranking.chosen}`;
    return relied.includes(winner) &&
      !state.questions.some((it) => it.node === winner && it.question === question && !it.withdrawn);
  });
}

/** The run's brief. */
export function briefOf(state: State): Brief {
  return {
    assumptions: questionsIn(state).filter(({ options, in_force }) => in_force === options[0]),
    directions: state.directions.filter(({ withdrawn }) => !withdrawn),
  };
}

/** The state once `node` has asked these. They replace its drafts, and one that the run has already is not asked twice. */
export function withQuestions(before: State, node: StepNode, asked: Asked[], draft: boolean): State {
  const isKept = ({ question, options }: Question): boolean =>
    asked.some((it) => it.question === question && it.options.join("\n") === options.join("\n"));
  const revised = withEach(
    before,
    (it) => it.draft && it.node === node.id ? { draft: draft && isKept(it), withdrawn: !isKept(it) } : {},
  );
  return asked.reduce((state, { question, options }) => {
    const known = questionsIn(state).find((it) =>
      it.question === question && (it.attempt === node.attempt || it.step !== node.step.id || it.answer !== null)
    );
    if (known?.relied.includes(node.id)) return state;
    if (known) {
      const untold = known.in_force === known.options[0] ? known.untold : [...known.untold, node.id];
      return withEach(state, (it) => it === known ? { relied: [...it.relied, node.id], untold } : {});
    }
    const origin = { id: state.questions.length + 1, step: node.step.id, node: node.id, attempt: node.attempt };
    const assumed = { answer: null, in_force: options[0], relied: [node.id], untold: [], draft, withdrawn: false };
    return { ...state, questions: [...state.questions, { ...origin, question, options, ...assumed }] };
  }, revised);
}

/** The state once the node with this id works from the brief as it is. */
export function withReliance(state: State, id: string): State {
  return withEach(state, ({ relied }) => ({ relied: [...new Set([...relied, id])] }));
}

/** The state with the person's answer. At a checkpoint it is pending, and otherwise it is sent. */
export function withAnswer(before: State, id: number, answer: string): State {
  const state = withEach(before, (it) => it.id === id ? { answer } : {});
  if (state.status.is !== "waiting") return sendAnswers(state, id);
  const { waiting, waiting: { panel } } = state.status;
  if (!panel.confidence_if_answered) return state;
  const confidence = confidenceWith(panel.confidence_if_answered, questionsIn(state));
  return { ...state, status: { is: "waiting", waiting: { ...waiting, panel: { ...panel, confidence } } } };
}

/** Puts the pending answers, or `only` that one, into the brief. All who relied on the assumptions must now be told. */
export function sendAnswers(before: State, only?: number): State {
  return before.questions.filter((it) => isPending(it) && (only ?? it.id) === it.id).reduce((state, question) => {
    // Any attempt may win, also one that began before its rival asked.
    const rivals = Object.keys(state.nodes).filter((id) =>
      id.startsWith(`${question.step}@`) && state.nodes[id].began !== null
    );
    const relied = [...new Set([...question.relied, ...rivals])];
    const sent = { ...question, in_force: question.answer ?? question.in_force, relied, untold: relied };
    return withDirection(withEach(state, ({ id }) => id === sent.id ? sent : {}), describeAnswer(sent), []);
  }, before);
}

/** The state with something more that the person has said, to these steps. */
export function withDirection(state: State, text: string, steps: string[]): State {
  if (text === "") return state;
  const failing = combined(suitesIn(state)).failures.map(({ name }) => name);
  const direction = { id: state.directions.length + 1, text, steps, failing, withdrawn: false };
  return { ...state, directions: [...state.directions, direction] };
}

/** The same for a steer. Items and attempts that are steered together each report the same text. */
export function withSteer(state: State, text: string, step: string): State {
  const last = state.directions.at(-1);
  const isRepeat = last?.text === text && !last.withdrawn && last.steps.join() === step;
  return isRepeat ? state : withDirection(state, text, [step]);
}

/** The answers that the node with this id has yet to hear. */
export function untoldAnswers({ questions }: State, id: string): Question[] {
  return questions.filter(({ untold }) => untold.includes(id));
}

/** The state once a node has been told the answer to a question. */
export function withTold(state: State, question: number, node: string): State {
  return withEach(state, ({ id, untold }) => id === question ? { untold: untold.filter((it) => it !== node) } : {});
}

/**
 * Whether finished steps should now be given answers. A step at work is steered instead, and the others wait for it: work
 * is reopened only when none is in hand, unmerged, failed or about to resolve conflicts.
 */
export function isRevisionDue({ phases }: Plan, state: State): boolean {
  if (owedIn(state).length === 0 || Object.keys(state.lanes).length > 0) return false;
  return stepNodes(phases).flatMap((node) => leavesOf(state, node)).every(({ id }) => {
    const { progress: { is }, request } = nodeState(state, id);
    return is === "pending" ? request?.reason !== "resolve" : is === "done" || is === "skipped";
  });
}

/** Gives each step its part of the `feedback`, by id, together with the answers that it has yet to hear. */
export function withFeedback(plan: Plan, before: State, feedback: Record<string, string>, whole: string): State {
  const owed = owedIn(before);
  const textFor = ({ id }: StepNode): string =>
    [
      Object.hasOwn(feedback, id) ? feedback[id] : "",
      ...owed.filter((it) => recipientsOf(plan, before, it).includes(id)).map(describeAnswer),
    ].filter(Boolean).join("\n\n");
  const targets = stepNodes(plan.phases).filter((node) => textFor(node) !== "");
  const state = withEach(before, ({ untold }) => ({ untold: untold.filter((id) => hasLost(before, id)) }));
  if (targets.length === 0) return state;
  const text = [whole, ...owed.map(describeAnswer)].filter(Boolean).join("\n\n");
  const isActedOn = whole === "" && owed.some(({ relied, untold }) => untold.length < relied.length);
  const request = { reason: "modify", text, follows: null, ...isActedOn && { acted_on: true } } as const;
  return invalidate(plan, state, targets, request, textFor);
}

/** The answers that someone must be given now. An attempt that has lost is given them if it is picked. */
function owedIn(state: State): Question[] {
  return state.questions.filter(({ untold }) => untold.some((id) => !hasLost(state, id)));
}

function hasLost(state: State, id: string): boolean {
  const [step] = id.split("@");
  const { ranking } = nodeState(state, step);
  return ranking !== null && id !== step && id !== `${step}@${ranking.chosen}`;
}

/** The steps that must be given an answer. A step that takes no feedback asked on behalf of the last author before it. */
function recipientsOf({ phases }: Plan, state: State, { node, step, untold }: Question): string[] {
  const steps = stepNodes(phases);
  const takers = steps.filter(({ id, step: { role } }) => {
    const { began, progress } = nodeState(state, id);
    return (role === "author" || role === "aside") && began !== null && progress.is !== "skipped";
  });
  const reliant = takers.filter((taker) => subtreeOf(state, taker).some(({ id }) => untold.includes(id)));
  const asker = steps.findIndex(({ id }) => id === step);
  const author = untold.includes(node) && steps[asker].step.role === "judge" &&
    takers.findLast((taker) => taker.step.role === "author" && steps.indexOf(taker) < asker);
  return [...reliant, ...author ? [author] : []].map(({ id }) => id);
}

/**
 * After a rewind: the `undone` steps' open questions, and what was said to them alone, no longer hold. Answers to their
 * questions do, and the pending ones are sent.
 */
export function withoutBriefOf(before: State, undone: StepNode[]): State {
  const isUndone = (id: string): boolean => undone.some((node) => node.id === id.split(/[:@]/)[0]);
  const state = before.questions.filter(({ step }) => isUndone(step)).map(({ id }) => id).reduce(
    (state, id) => sendAnswers(state, id),
    before,
  );
  const standing = (ids: string[]): string[] => ids.filter((id) => !isUndone(id));
  return {
    ...withEach(state, ({ step, withdrawn, relied, untold }) => (
      { withdrawn: withdrawn || isUndone(step), relied: standing(relied), untold: standing(untold) }
    )),
    directions: state.directions.map((it) =>
      it.steps.length > 0 && it.steps.every(isUndone) ? { ...it, withdrawn: true } : it
    ),
  };
}

function withEach(state: State, change: (question: Question) => Partial<Question>): State {
  return { ...state, questions: state.questions.map((question) => ({ ...question, ...change(question) })) };
}
