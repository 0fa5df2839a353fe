import * as z from "zod";
import { flag, identifier, listOf, shellCommand, text, whole } from "./fields.ts";

const placeholders = listOf(text).optional();
const jsonSchema = z.union([z.record(z.string(), z.unknown()), z.string(), z.boolean()]).optional();

const section = z.strictObject({
  heading: text.describe('The heading with its level, as in "# Scope".'),
  min_items: whole(0).optional().describe("The least number of list items, table rows or subsections under it."),
  forbid: placeholders.describe("Placeholders that must not stand in the section."),
});

const artifact = z.strictObject({
  path: text.describe("A path or glob, relative to the repository's root."),
  min_count: whole(0).optional().describe("The least number of matching files. Default 1."),
  fresh: flag.optional().describe("Whether this step must have written it. Default true."),
  headings: listOf(z.union([text, section])).optional().describe('Required headings, as in "# Scope".'),
  forbid: placeholders.describe("Placeholders that must not stand anywhere in the file."),
  frontmatter: jsonSchema.describe("A JSON Schema for a Markdown file's frontmatter, inline or as a path."),
  schema: jsonSchema.describe("A JSON Schema for a YAML or JSON file, inline or as a path."),
});

const metric = z.strictObject({
  path: text.describe("A path or glob. Without items_under, the matching files are counted."),
  items_under: text.optional().describe("The heading whose items are counted."),
});

const step = z.strictObject({
  id: identifier.describe("Unique in the pipeline."),
  uses: z.enum(["seal", "build", "validate", "harden"]).describe("A built-in kind of step."),
  run: shellCommand.describe("A shell command, in place of an agent."),
  agent: text.describe("The agent's name. Default `default`."),
  prompt: text.describe("What the agent is asked. {{goal}} stands for the run's goal."),
  prompt_file: text.describe("A file that holds the prompt, relative to this one."),
  inputs: listOf(text).describe("Files whose whole text goes into the prompt."),
  for_each: text.describe("A glob. The step runs once for each matching file, which is {{item}}."),
  artifacts: listOf(z.union([text, artifact])).describe("The files that the step must write."),
  writes: listOf(text).describe("Globs. A change anywhere else is a finding."),
  checks: listOf(shellCommand).describe("Shell commands that must exit 0."),
  autofix: flag.describe("Correct heading levels without asking the agent. Default false."),
  metrics: z.record(z.string(), z.union([text, metric])).describe("Figures for the checkpoint's panel, by label."),
}).partial();

const phase = step.extend({
  id: identifier.describe("Unique in the pipeline."),
  name: text.optional().describe("Shown in panels. Default: the id."),
  checkpoint: flag.optional().describe("Whether to wait for a decision afterwards. Default true."),
  steps: z.array(step).min(1).optional().describe("Steps in order. A single step may be written in the phase itself."),
});

/** The value of `phases`. */
export const phasesSchema = z.array(phase).min(1).describe("The pipeline. Delivery is appended to it.");

/** A phase as written. */
export type WrittenPhase = z.output<typeof phase>;
/** A step as written. */
export type WrittenStep = z.output<typeof step>;
/** An artifact as written in full. */
export type WrittenArtifact = z.output<typeof artifact>;
