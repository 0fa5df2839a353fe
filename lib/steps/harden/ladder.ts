import { roundOf } from "../../run/progress.ts";
import { build } from "../build/build.ts";
import { changeSection } from "../shared/change_section.ts";
import type { StepContext } from "../shared/context.ts";
import { paragraphs } from "../shared/prompts.ts";

/** Who takes a cycle of hardening. `agent` is unset without a ladder. */
interface Rung {
  agent?: string;
  speaker: StepContext;
}

/**
 * Who takes the cycle with this index. The last rung takes all that remain. Only the builder, on the first rung, goes on
 * in its own session: any other begins a new one, with the builder's task and contract and the diff so far.
 */
export async function rungOf(context: StepContext, cycle: number): Promise<Rung> {
  const builder = context.earlier(build) ?? context;
  const { agents } = context.step;
  const rung = Math.min(cycle, agents.length - 1);
  const agent = agents.at(rung);
  if (agent === undefined || (rung === 0 && agent === builder.step.agent)) return { agent, speaker: builder };
  if (rung === cycle && roundOf(context.state()) === null) context.endSession();
  const change = await changeSection(context, true);
  const speaker: StepContext = {
    ...builder,
    id: context.id,
    attempt: undefined,
    step: { ...builder.step, id: context.id, agent },
    state: () => ({ ...builder.state(), session: context.state().session }),
    brief: () => paragraphs(builder.brief(), "That work has been done, and you take it over from here.", change),
  };
  return { agent, speaker };
}
