import type { Detail, Evidence } from "../evidence/evidence.ts";
import { isPending } from "../run/brief.ts";
import { briefOf, questionsIn } from "../run/questions.ts";
import type { State } from "../run/state.ts";
import { oneLine } from "../text/sanitize.ts";

/** The brief, for the findings and the written evidence; nothing if there is only the goal. */
export function briefEvidence(state: State): Evidence {
  const said = briefOf(state).directions.filter(({ steps }) => steps.length > 0);
  const entries: Detail["entries"] = [
    ...questionsIn(state).map((it) => {
      const answer = it.answer === null
        ? `Assumed: ${it.in_force}`
        : isPending(it)
        ? `Answered, but not sent: ${it.answer}`
        : `Answered: ${it.answer}`;
      return { text: `Question ${it.id} (${it.step}): ${it.question} ${answer}`, is: "plain" } as const;
    }),
    ...said.flatMap(({ text, steps }) =>
      [{ text: `Feedback to ${steps.join(", ")}`, is: "plain" }, { text, is: "quote" }] as const
    ),
  ];
  if (entries.length === 0) return {};
  return {
    details: [{ title: "Brief", entries: [{ text: `Goal: ${oneLine(state.goal, 400)}`, is: "plain" }, ...entries] }],
  };
}
