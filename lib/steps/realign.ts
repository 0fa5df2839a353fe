// When the person changes their mind, the sealed tests follow before the builder is held to them.

import { combined, namesOf, type Report, suitesIn } from "../evidence/report.ts";
import { paragraphs } from "../text/format.ts";
import { build } from "./build.ts";
import type { ChangeRequest, StepContext } from "./kind.ts";
import { REALIGN, seal } from "./seal.ts";

/**
 * The request to the next sealer that has not heard all that the person has said of the code, and has a test that fails
 * since. A test that was failing before they spoke is the builder's to fix.
 */
export function realignment(context: StepContext, report: Report): ChangeRequest | undefined {
  const coders = buildersBefore(context);
  const directions = context.directions()
    .filter(({ steps }) => steps.length === 0 || steps.some((id) => coders.includes(id)));
  const failing = combined(suitesIn(report)).failures.map(({ name }) => name);
  for (const sealed of context.outputsOf(seal)) {
    const unheard = directions.filter(({ id }) => id > (sealed.heard ?? 0));
    const tests = namesOf(sealed, failing.filter((name) => unheard.some((it) => !it.failing.includes(name))));
    if (tests.length === 0) continue;
    context.workspace.log("info", "Sealed tests fail after what you said. Their sealer is shown the brief first.");
    const text = paragraphs(
      REALIGN,
      tests.map((test) => `- ${test}`).join("\n"),
      "Read the brief. Change or remove each test that asks for what the person no longer wants, and bring `tests`, " +
        "`criteria` and `interface` into line. A test that the brief does not contradict has found a fault in the " +
        "code: leave it exactly as it is, even if that means changing nothing.",
    );
    return { reason: "rework", text, only: sealed.by };
  }
}

function buildersBefore(context: StepContext): string[] {
  const builder = context.earlier(build);
  return builder ? [builder.step.id, ...buildersBefore(builder)] : [];
}
