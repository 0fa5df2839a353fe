import { agent } from "./agent.ts";
import { build } from "./build/build.ts";
import { command } from "./command.ts";
import { harden } from "./harden/harden.ts";
import { review } from "./review/review.ts";
import { seal } from "./seal/seal.ts";
import type { StepKind } from "./shared/kind.ts";
import { validate } from "./validate/validate.ts";

/** Every kind of step. */
export const KINDS: StepKind[] = [agent, command, review, seal, build, validate, harden];

/** The kind of a step. */
export function kindOf({ kind }: { kind: string }): StepKind {
  const found = KINDS.find(({ name }) => name === kind);
  if (!found) throw new Error(`no kind of step is named "${kind}"`);
  return found;
}
