import type { Finding } from "../../contracts/contract.ts";
import { sourceDiffers } from "../../git/changes.ts";
import type { Change } from "../../run/change.ts";
import { claimsIn } from "../../steps/claims.ts";
import { kindOf } from "../../steps/kinds.ts";
import type { Files } from "../../steps/shared/context.ts";
import type { Revision } from "../../steps/shared/kind.ts";
import type { Run } from "../run.ts";
import { contextOf } from "./context.ts";

/** New measurements. They are not yet part of the state. */
export interface Remeasurement {
  changes: Change[];
  findings: Finding[];
  /** The reports to write. */
  files: Files;
}

/** Has every step whose claims were measured on other source measure the revision. */
export async function remeasure(run: Run, revision: Revision): Promise<Remeasurement> {
  const result: Remeasurement = { changes: [], findings: [], files: {} };
  const asked = new Set<string>();
  for (const { node, step, output, claim: { measured } } of claimsIn(run.pipeline, run.state, run.plan.phases)) {
    if (!measured || asked.has(node.id)) continue;
    if (!await sourceDiffers(run.state.repository, measured.source, revision.commit)) continue;
    asked.add(node.id);
    const again = await kindOf(step).remeasure?.(contextOf(run, node, revision.checkout), output, revision);
    if (!again) continue;
    result.changes.push({ type: "remeasured", node, output: again.output });
    result.findings.push(...again.findings);
    Object.assign(result.files, again.files);
  }
  return result;
}
