import { isHalted, type RunStatus } from "../../run/status.ts";
import { formatPlace, pending } from "../../store/review/comment.ts";
import { selectedTarget, spansFiles } from "../review/selection.ts";
import { textBox } from "../widgets/text_box.ts";
import { showingAnswers } from "./conversation.ts";
import { powers, type RunModel, type RunUpdate, steerable, withMessage } from "./model.ts";
import type { RunBinding } from "./run_keys.ts";
import { attemptLabel } from "./tabs.ts";

const isWaiting = ({ state }: RunModel): boolean => state.waiting !== null;
/** A box that holds no more than this was only opened, and is filled in anew. */
const ONLY_A_PLACE = /^(About .*: )?$/;

/** The tools for deciding. They work in a review too. */
export const TOOLS: readonly RunBinding[] = [
  {
    keys: ["A"],
    help: "ask the agent a question; no file changes",
    hint: ["A", "ask"],
    when: isWaiting,
    act: openQuestion,
  },
  {
    keys: ["T"],
    help: "run the tests",
    when: (model) => isWaiting(model) && model.opened?.reader.tabs[0] !== "Tests · running",
    guarded: true,
    act: (model) => ({ model, effect: { type: "test" } }),
  },
  {
    keys: ["!"],
    help: "open a shell in the worktree; what you change is validated",
    when: (model) => powers(model).edit,
    guarded: true,
    act: (model) => ({ model, effect: { type: "shell" } }),
  },
  {
    keys: ["S"],
    help: "at Delivery: read the sealed tests",
    when: ({ state }) => state.waiting?.delivery === true || state.status === "delivered",
    act: (model) => ({ model, effect: { type: "read", subject: "sealed" } }),
  },
];

/** The key that tells an agent to change course. */
export const STEERING: RunBinding = {
  keys: ["i"],
  help: "steer: end the agent's turn, and tell it what to do instead",
  hint: ["i", "steer"],
  when: ({ state, validating }) => (state.status === "running" && !validating) || isHalted(state),
  act: (model) => ({ model: { ...model, dialog: { type: "steer", step: steerable(model.state)[0] ?? null } } }),
};

/** Modify, from within a review. It only opens the box, under the panel. */
export const MODIFYING: RunBinding = {
  keys: ["2"],
  help: "send the pending comments with Modify",
  hint: ["2", "send"],
  when: ({ state, comments }) => state.waiting?.choices.includes("modify") === true && pending(comments).length > 0,
  guarded: true,
  act: (model) => {
    const dialog = { type: "feedback", presentation: model.state.waiting?.presentation ?? 0, step: null } as const;
    return { model: { ...model, review: null, selected: 1, dialog } };
  },
};

/** Takes the attempt of another builder, while it is being read. */
export const PICKING_ATTEMPT: RunBinding = {
  keys: ["p"],
  help: "on another builder's attempt: pick it, in place of the chosen one",
  hint: ["p", "pick this attempt"],
  when: (model) => pickable(model) !== undefined,
  guarded: true,
  act: (model) => {
    const { agent = "", summary = "" } = pickable(model) ?? {};
    const effect = {
      type: "decide",
      decision: { choice: "pick", agent },
      presentation: model.state.waiting?.presentation ?? 0,
    } as const;
    const detail = `${summary}. It replaces the present work, which is kept under a ref.`;
    return {
      model: { ...model, dialog: { type: "confirm", question: `Pick the attempt by ${agent}?`, detail, effect } },
    };
  },
};

function pickable({ state, review }: RunModel): RunStatus["candidates"][number] | undefined {
  if (!state.waiting || review?.subject.is !== "diff") return undefined;
  const label = review.reader.tabs[review.reader.tab];
  return state.candidates.find(({ agent, chosen, outdated }) => !chosen && !outdated && attemptLabel(agent) === label);
}

function openQuestion(model: RunModel): RunUpdate {
  const { review, opened, exchanges } = model;
  if (model.unreadAnswer || exchanges.some(({ answer }) => answer === null)) return { model: showingAnswers(model) };
  const target = review && !opened && powers(model).comment && !spansFiles(review)
    ? selectedTarget(review).target
    : null;
  const about = target?.path ? `About ${formatPlace(target)}: ` : "";
  const box = ONLY_A_PLACE.test(model.messages.ask.text) ? textBox(about) : model.messages.ask;
  const shown = exchanges.length > 0 && about === "" ? showingAnswers(model) : model;
  return { model: { ...withMessage(shown, "ask", box), dialog: { type: "ask" } } };
}
