import * as z from "zod/mini";
import type { Result } from "./shared/context.ts";
import { ContractSite } from "./shared/contract_site.ts";
import type { StepKind } from "./shared/kind.ts";
import { sendChecksBack } from "./shared/objections.ts";
import { briefWith, contractSection } from "./shared/prompts.ts";

/** A step in which an agent meets a contract. */
export const agent: StepKind<null> = {
  name: "agent",
  output: z.null(),
  role: "author",
  keys: ["agent", "prompt", "prompt_file", "inputs", "for_each", "parallel", "on_fail"]
    .concat(["artifacts", "writes", "checks", "autofix"]),
  brief: (briefing) => briefWith(briefing, contractSection(briefing)),
  async run(context, checkout): Promise<Result<null>> {
    const { findings } = await context.converse(new ContractSite(context, checkout));
    return { output: null, objection: sendChecksBack(context, findings) };
  },
  evidence: () => ({}),
};
