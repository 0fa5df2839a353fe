import { agent } from "./agent.ts";
import { build } from "./build/build.ts";
import { command } from "./command.ts";
import { harden } from "./harden/harden.ts";
import { review } from "./review/review.ts";
import { seal } from "./seal/seal.ts";
import type { StepKind } from "./shared/kind.ts";
import { validate } from "./validate/validate.ts";
import { weigh } from "./validate/weigh.ts";

/** Every kind of step. Competing builds are weighed as `validate` measures, which itself depends on `build`. */
export const KINDS: StepKind[] = [agent, command, review, seal, { ...build, weigh }, validate, harden];

/** The kind of a step. */
export function kindOf({ kind }: { kind: string }): StepKind {
  const found = KINDS.find(({ name }) => name === kind);
  if (!found) throw new Error(`no kind of step is named "${kind}"`);
  return found;
}
