import { startOfDiff, streamDiff } from "../../git/changes.ts";
import { workBase } from "../../git/repository.ts";
import type { StepContext } from "./context.ts";
import { fenced, paragraphs } from "./prompts.ts";

const LONGEST_DIFF = 60_000;

/** The section of a prompt that shows the run's diff so far. `sourceOnly` leaves out the run's own documents. */
export async function changeSection({ repository, head }: StepContext, sourceOnly: boolean): Promise<string> {
  const base = await workBase(repository, head());
  const { text, cut } = await startOfDiff(streamDiff(repository, base, head(), { sourceOnly }), LONGEST_DIFF);
  if (text === "" && !cut) return sourceOnly ? "" : "Nothing has changed yet.";
  return paragraphs(
    "## The change",
    fenced(text),
    cut && `That is only its start. Read the rest with \`git diff ${base} HEAD\`.`,
  );
}
