import * as z from "zod";
import { KINDS } from "../steps/kinds.ts";
import { artifactSchema } from "./artifact_schema.ts";
import { flag, identifier, listOf, shellCommand, text } from "./fields.ts";

const metric = z.strictObject({
  path: text.describe("A path or glob. Without items_under, the matching files are counted."),
  items_under: text.optional().describe("The heading whose items are counted."),
});

const bound = z.union([z.number(), z.string().regex(/^-?\d+(\.\d+)?%?$/, "must be a number").transform(parseFloat)]);
const gate = z.strictObject({ min: bound, max: bound }).partial();

const step = z.strictObject({
  id: identifier.describe("Unique in the pipeline."),
  uses: z.enum(KINDS.filter(({ keys }) => keys.includes("uses")).map(({ name }) => name)).describe(
    "A built-in kind of step.",
  ),
  run: shellCommand.describe("A shell command, in place of an agent."),
  agent: text.describe("The agent's name. Default `default`."),
  agents: listOf(identifier).describe(
    "Several agents. On review and seal each does the step; on build they compete; on harden, cycle N uses the Nth.",
  ),
  recheck: flag.describe("On harden: have the sealer write new cases for the tests that were mended. Default false."),
  prompt: text.describe("What the agent is asked. {{goal}} stands for the run's goal."),
  prompt_file: text.describe("A file that holds the prompt, relative to this one."),
  inputs: listOf(text).describe("Files whose whole text goes into the prompt."),
  for_each: text.describe("A glob. The step runs once for each matching file, which is {{item}}."),
  parallel: flag.describe("Run the items of for_each side by side. Default false."),
  when: shellCommand.describe("A shell command. With exit code 0 the step runs, and with 1 it is skipped."),
  on_fail: text.describe("The earlier step that mends a failed command, a failed check or a blocking review."),
  artifacts: listOf(z.union([text, artifactSchema])).describe("The files that the step must write."),
  writes: listOf(text).describe("Globs. A change anywhere else is a finding."),
  checks: listOf(shellCommand).describe("Shell commands that must exit 0."),
  autofix: flag.describe("Correct heading levels without asking the agent. Default false."),
  metrics: z.record(z.string(), z.union([text, metric])).describe("Figures for the checkpoint's panel, by label."),
}).partial();

const phase = step.extend({
  id: identifier.describe("Unique in the pipeline."),
  name: text.optional().describe("Shown in panels. Default: the id."),
  checkpoint: flag.optional().describe("Whether to wait for a decision afterwards. Default true."),
  parallel: flag.optional().describe("Run its steps side by side. Default false."),
  when: shellCommand.optional().describe("A shell command. With exit code 0 the phase runs, and with 1 it is skipped."),
  gates: z.record(z.string(), gate).optional()
    .describe("Bounds on metrics, by label. A breached one pauses the run even after Skip remaining."),
  steps: z.array(step).min(1).optional().describe("Steps in order. A single step may be written in the phase itself."),
});

/** The value of `phases`. */
export const phasesSchema = z.array(phase).min(1).describe("The pipeline. Delivery is appended to it.");

/** A phase as written. */
export type WrittenPhase = z.output<typeof phase>;
/** A step as written. */
export type WrittenStep = z.output<typeof step>;
