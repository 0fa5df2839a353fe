import { roundOf } from "../../run/progress.ts";
import { build } from "../build/build.ts";
import { changeSection } from "../shared/change_section.ts";
import type { StepContext } from "../shared/context.ts";
import { paragraphs } from "../shared/prompts.ts";

const TAKING_OVER = "Another agent has done the task below, and some tests still fail. Your job is to mend those " +
  "failures, which are listed at the end. This was its task:";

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
    brief: () => paragraphs(TAKING_OVER, builder.brief(), change),
  };
  return { agent, speaker };
}
