import { join } from "node:path";
import * as z from "zod/mini";
import { Transcript } from "../agents/activity_feed.ts";
import type { Checkout } from "../git/checkout.ts";
import { Failure } from "../run/failure.ts";
import { shellTemplate } from "../run/pipeline.ts";
import { roundOf } from "../run/progress.ts";
import { count } from "../text/format.ts";
import { type Check, commandFinding, type ShellResult } from "../verify/check.ts";
import { remember } from "../verify/verify.ts";
import { contractChecks, ContractValidator, sendBack, sendChecksBack } from "./contract.ts";
import { NO_OPTIONS, type Result, type StepContext, type StepKind, type StepView } from "./kind.ts";

/** Further lines go only to the transcript. */
const TOLD_LINES = 500;

/** A `run` step: a command with no agent, and so no repair. */
export const command: StepKind<null> = {
  name: "run",
  output: z.null(),
  options: NO_OPTIONS,
  traits: { role: "command" },
  keys: ["run", "for_each", "parallel", "on_fail", "artifacts", "writes", "checks", "autofix"],
  async run(context, checkout): Promise<Result<null>> {
    const validator = new ContractValidator(context, checkout);
    // The command has run before, and the person may since have fixed its files.
    if (roundOf(context.state())?.answered && (await context.validate(validator)).length === 0) return { output: null };

    await context.round(validator);
    context.answered(false);
    const result = await runAndTell(context, checkout);
    await checkout.settle();
    await checkout.disown();
    if (result.problem !== null) {
      const findings = [commandFinding(context.step.run ?? "", result)];
      return { output: null, change_request: sendBack(context, `The step's command ${result.problem}.`, findings) };
    }
    context.answered(true);
    for (const check of ownCheck(context)) remember(context.workspace, (await validator.snapshot()).tree, check);
    const findings = await context.validate(validator);
    if (findings.length === 0 || validator.handsBack(findings)) {
      return { output: null, change_request: sendChecksBack(context, findings) };
    }
    throw new Failure(`The step's command left ${count(findings.length, "finding")}.`, findings);
  },
  checks: (view) => [...ownCheck(view), ...contractChecks(view)],
  evidence: () => ({}),
};

/** A command whose failure goes back to an earlier step is a test of that work. Any other is work itself. */
function ownCheck({ id, owner, step: { run, on_fail }, params }: StepView): Check[] {
  if (run === null || on_fail === null) return [];
  return [{ is: "command", id: `${id} run`, owner, label: run, command: shellTemplate(run, params) }];
}

async function runAndTell(context: StepContext, checkout: Checkout): Promise<ShellResult> {
  const { id, step, params, owner, workspace: { shell, clean, log } } = context;
  const path = join(context.runDir, "transcripts", `${step.id}.log`);
  const transcript = new Transcript(path, clean);
  let lines = 0;
  try {
    return await shell(owner, {
      command: shellTemplate(step.run ?? "", params),
      checkout,
      onLine: (line) => {
        transcript.add(line);
        if (++lines <= TOLD_LINES) context.emit({ type: "text", step: id, text: clean(line).slice(0, 2000) });
        else if (lines === TOLD_LINES + 1) log("info", `The rest of the output is in ${path}`);
      },
    });
  } finally {
    transcript.close("");
  }
}
