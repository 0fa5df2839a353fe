import * as z from "zod/mini";
import { contractChecks, ContractValidator, sendChecksBack } from "./contract.ts";
import { NO_OPTIONS, type Result, type StepKind } from "./kind.ts";
import { briefWith, contractSection } from "./prompts.ts";

/** A step in which an agent meets a contract. */
export const agent: StepKind<null> = {
  name: "agent",
  output: z.null(),
  options: NO_OPTIONS,
  traits: { role: "author" },
  keys: ["agent", "prompt", "prompt_file", "inputs", "for_each", "parallel", "on_fail"]
    .concat(["artifacts", "writes", "checks", "autofix"]),
  brief: (briefing) => briefWith(briefing, contractSection(briefing)),
  async run(context, checkout): Promise<Result<null>> {
    const { findings } = await context.converse(new ContractValidator(context, checkout));
    return { output: null, change_request: sendChecksBack(context, findings) };
  },
  checks: contractChecks,
  evidence: () => ({}),
};
