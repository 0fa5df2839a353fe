import { join } from "node:path";
import * as z from "zod/mini";
import { Transcript } from "../agents/activity_feed.ts";
import type { Checkout } from "../git/checkout.ts";
import { Failure } from "../run/failure.ts";
import { roundOf } from "../run/progress.ts";
import { shellTemplate } from "../run/template.ts";
import { count } from "../text/format.ts";
import { commandFinding } from "./shared/checks.ts";
import type { Result, ShellResult, StepContext } from "./shared/context.ts";
import { ContractSite } from "./shared/contract_site.ts";
import type { StepKind } from "./shared/kind.ts";
import { sendBack, sendChecksBack } from "./shared/objections.ts";

/** Further lines go only to the transcript. */
const TOLD_LINES = 500;

/** A `run` step: a command with no agent, and so no repair. */
export const command: StepKind<null> = {
  name: "run",
  output: z.null(),
  role: "command",
  keys: ["run", "for_each", "parallel", "on_fail", "artifacts", "writes", "checks", "autofix"],
  async run(context, checkout): Promise<Result<null>> {
    const site = new ContractSite(context, checkout);
    // The command has run before, and the person may since have mended its files.
    if (roundOf(context.state())?.answered && (await context.validate(site)).length === 0) return { output: null };

    await context.round(site);
    context.answered(false);
    const result = await runAndTell(context, checkout);
    await checkout.settle();
    await checkout.disown();
    if (result.problem !== null) {
      const findings = [commandFinding(context.step.run ?? "", result)];
      return { output: null, objection: sendBack(context, `The step's command ${result.problem}.`, findings) };
    }
    context.answered(true);
    const findings = await context.validate(site);
    if (findings.length === 0 || site.handsBack(findings)) {
      return { output: null, objection: sendChecksBack(context, findings) };
    }
    throw new Failure(`The step's command left ${count(findings.length, "finding")}.`, findings);
  },
  evidence: () => ({}),
};

async function runAndTell(context: StepContext, checkout: Checkout): Promise<ShellResult> {
  const { id, step, params, clean } = context;
  const path = join(context.runDir, "transcripts", `${step.id}.log`);
  const transcript = new Transcript(path, clean);
  let lines = 0;
  try {
    return await context.shell({
      command: shellTemplate(step.run ?? "", params),
      checkout,
      onLine: (line) => {
        transcript.add(line);
        if (++lines <= TOLD_LINES) context.emit({ type: "text", step: id, text: clean(line).slice(0, 2000) });
        else if (lines === TOLD_LINES + 1) context.notice("info", `The rest of the output is in ${path}`);
      },
    });
  } finally {
    transcript.close("");
  }
}
