import * as z from "zod";
import { AGENT_KINDS } from "../agents/settings.ts";
import { KINDS } from "../steps/kinds.ts";
import { yesOrNo } from "../text/fields.ts";
import { RUN_PLACEHOLDER } from "./settings.ts";

/** Text, which YAML may have been given without quotes. It can be empty. */
const anyText = z.union([z.string(), z.number(), z.boolean()]).transform(String)
  .refine((value) => !value.includes("\0"), "must not hold a zero byte");

/** Text that is not blank. */
const text = anyText.refine((value) => value.trim() !== "", "must not be empty");

/** A shell command. One copied from a web page may hold spaces that the shell takes for letters. */
const shellCommand = text.refine(
  (command) =>
    command.includes("<<") || !/[\u00a0\u2007\u202f\u3000]/.test(command.replace(/'[^']*'|"[^"]*"|#.*/g, "")),
  "holds a non-breaking space, which the shell does not take for a space; retype it, or put it in quotes",
);

/** A whole number from `least` on, with or without quotes. */
function whole(least: number): z.ZodType<number> {
  const digits = z.string().regex(/^\d+(?:[_,]\d{3})*$/, "must be a whole number");
  return z.union([z.int().min(least), digits]).transform((value) => Number(String(value).replace(/[_,]/g, "")))
    .refine((value) => value >= least, `must be at least ${least}`);
}

/** A positive amount of dollars: `2.5`, or `$2.50`. */
const dollars = z.union([z.number(), z.string().regex(/^\$?\d+(?:\.\d+)?$/, "must be an amount such as 2.50")])
  .transform((value) => Number(String(value).replace("$", ""))).refine((value) => value > 0, "must be more than 0");

/** A list, or a single entry without the list around it. */
function listOf<Entry extends z.ZodType>(entry: Entry): z.ZodType<z.output<Entry>[]> {
  const list = z.union([z.array(entry), entry]).transform((value) => Array.isArray(value) ? value : [value]);
  return list as z.ZodType<z.output<Entry>[]>;
}

const UNITS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const AMOUNT = "(\\d+(?:\\.\\d+)?)\\s*(ms|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?)";
const DURATION = new RegExp(`^(?:\\d+(?:\\.\\d+)?|(?:${AMOUNT}\\s*)+)$`);

function milliseconds(value: string | number): number {
  const parts = [...String(value).matchAll(new RegExp(AMOUNT, "g"))];
  if (parts.length === 0) return Math.round(Number(value) * 1000);
  return Math.round(parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * (UNITS[unit] ?? UNITS[unit[0]]), 0));
}

/** "90s", "1h30m" or a number of seconds, as milliseconds. */
const duration = z.union([
  z.string().regex(DURATION, "must be a duration such as 90s, 10m or 1h30m (units: ms, s, m, h, d)"),
  z.number().min(0),
]).transform(milliseconds);

/** An id, which also names files and so holds no slash or space. */
const identifier = text.refine(
  (id) => /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]{0,59}$/u.test(id),
  'must be at most 60 letters, digits, "-", "_" and ".", with no spaces',
);

const variable = z.string().regex(/^[A-Za-z_]\w*$/, "must be the name of an environment variable");
const words = z.union([z.array(anyText), text]);

/** An entry of `agents`. */
const agentSchema = z.strictObject({
  kind: z.enum(AGENT_KINDS).describe("Which agent program this is."),
  model: text.optional().describe("The model, as the agent names it."),
  effort: text.optional().describe("The reasoning effort, as the agent names it."),
  family: text.optional().describe("The model's family, to tell whether sealer and builder differ."),
  command: words.optional().describe("The program and its leading arguments."),
  args: words.optional().describe("Further arguments for every turn."),
  env: z.record(variable, anyText).optional().describe("Further environment variables."),
  fallback: text.optional().describe("The agent that takes over at a rate limit or an overload."),
  base_url: z.string().regex(/^https?:\/\/\S+$/, "must be a URL such as http://localhost:8080/v1").optional()
    .describe("A model server to use in place of the agent's own."),
  api_key_env: variable.optional().describe("The name of the variable that holds the key for base_url."),
  context: whole(1024).optional().describe("The size of the model's context window, in tokens."),
  max_output: whole(1).optional().describe("The most tokens in one reply. Default: a quarter of context."),
});

/** An entry of `agents` as written. */
export type WrittenAgent = z.output<typeof agentSchema>;

/** An entry of `headings`, written in full. */
export interface WrittenSection {
  heading?: string;
  pattern?: string;
  also?: string[];
  min_items?: number;
  contains?: string[];
  forbid?: z.output<typeof placeholders>;
  headings?: (string | WrittenSection)[];
}

const placeholder = z.strictObject({
  text,
  in_code: yesOrNo.optional().describe("Whether it is also forbidden inside code. Default false."),
});
const placeholders = listOf(z.union([text, placeholder])).optional();
const jsonSchema = z.union([z.record(z.string(), z.unknown()), z.string(), z.boolean()]).optional();

const sections: z.ZodType<(string | WrittenSection)[]> = listOf(z.union([text, z.lazy(() => section)]));

const section: z.ZodType<WrittenSection> = z.strictObject({
  heading: text.optional().describe('The heading with its level, as in "# Scope".'),
  pattern: text.optional().describe('In place of heading: one in which * is any text, as in "## Step *".'),
  also: listOf(text).optional().describe("Other titles or patterns that will do."),
  min_items: whole(0).optional()
    .describe("The least number of list items, table rows or subsections under it. With 0, it may be empty."),
  contains: listOf(text).optional().describe("Regular expressions that must match the text under it."),
  forbid: placeholders.describe("Placeholders that must not stand in the section."),
  headings: sections.optional().describe("The headings that must stand under it."),
});

/** An entry of `artifacts`, written in full. */
const artifactSchema = z.strictObject({
  path: text.describe("A path or glob, relative to the repository's root."),
  min_count: whole(0).optional().describe("The least number of matching files. Default 1."),
  fresh: yesOrNo.optional().describe("Whether this step must have written it. Default true."),
  headings: sections.optional().describe('Required headings, as in "# Scope".'),
  forbid: placeholders.describe("Placeholders that must not stand anywhere in the file."),
  citations: yesOrNo.optional().describe("Whether every path:line in the file must exist. Default false."),
  frontmatter: jsonSchema.describe("A JSON Schema for a Markdown file's frontmatter, inline or as a path."),
  schema: jsonSchema.describe("A JSON Schema for a YAML or JSON file, inline or as a path."),
});

/** An artifact as written in full. */
export type WrittenArtifact = z.output<typeof artifactSchema>;

const branch = text.refine(
  (name) => !name.replace(RUN_PLACEHOLDER, "").includes("{{"),
  "can hold only the placeholder {{run}}",
).refine(
  (name) => !/[\s~^:?*[\\]|\.\.|\/\/|^[-/.]|[/.]$/.test(name.replace(RUN_PLACEHOLDER, "run")),
  'is not a name that git takes for a branch; write something like "agent/{{run}}"',
).refine((name) => !/^gatehouse(\/|$)/.test(name), "must not start with gatehouse/, which the runs' own branches do");

/** The value of `delivery`. */
const deliverySchema = z.strictObject({
  branch: branch.describe("The new branch that Approve commits to, in place of merging. {{run}} is the run's id."),
  push: text.describe("The remote to which that branch is pushed."),
  then: shellCommand.describe("A shell command to run after the push, such as one that opens a pull request."),
  with_tests: yesOrNo.describe("Whether Approve adds the sealed tests to the commit. Default false."),
}).partial();

const shared = z.union([
  text,
  z.strictObject({
    path: text.describe("A file or folder."),
    writable: yesOrNo.optional().describe("Whether it may be changed. Default false."),
  }),
]);

/** The value of `workspace`. */
export const workspaceSchema = z.strictObject({
  setup: shellCommand.describe("A shell command that prepares each checkout."),
  teardown: shellCommand.describe("A shell command run in each checkout that was set up, before it is removed."),
  cache: z.strictObject({
    key: listOf(text).describe("The files that decide what set-up makes. Globs are allowed."),
    paths: listOf(text).describe("The folders and files that set-up makes."),
  }).describe("Keeps what set-up makes, to stand in for it while the command and the key files are the same."),
  dir: text.describe("The folder of one package, in which setup, test and teardown run."),
  copy: listOf(text).describe("Untracked files to copy into each checkout. They are never committed."),
  test: shellCommand.describe("The shell command that runs the project's tests."),
  tests: listOf(text).describe("The paths that count as tests, in place of the usual names. Globs or folders."),
  sensitive: listOf(text).describe("Further paths whose change is flagged at the checkpoint. Globs or folders."),
  sandbox: z.enum(["auto", "required", "strict", "off"])
    .describe("Whether, and how closely, to confine agents and commands. Default auto."),
  share: listOf(shared).describe("Files and folders that the sandbox shows, or with `writable` lets be changed."),
  network: listOf(text).describe("Hosts that the strict sandbox can reach, as name, name:port or *.name."),
  env: listOf(
    text.refine(
      (name) => /^[A-Za-z_]\w*$/.test(name),
      "write only a variable's name, as in DATABASE_URL; its value comes from your shell",
    ),
  )
    .describe("The names of variables to pass on, though the sandbox would withhold them."),
}).partial();

const metric = z.strictObject({
  path: text.describe("A path or glob. Without items_under, the matching files are counted."),
  items_under: text.optional().describe("The heading whose items are counted."),
});

const bound = z.union([z.number(), z.string().regex(/^-?\d+(\.\d+)?%?$/, "must be a number").transform(parseFloat)]);
const gate = z.strictObject({ min: bound, max: bound }).partial();

const step = z.strictObject({
  id: identifier.describe("Unique in the pipeline."),
  uses: z.enum(KINDS.filter(({ keys }) => keys.includes("uses")).map(({ name }) => name))
    .describe("A built-in kind of step."),
  run: shellCommand.describe("A shell command, in place of an agent."),
  agent: text.describe("The agent's name. Default `default`."),
  agents: listOf(identifier).describe(
    "Several agents. On review and seal each does the step; on build they compete; on harden, cycle N uses the Nth.",
  ),
  prompt: text.describe("What the agent is asked. {{goal}} stands for the run's goal."),
  prompt_file: text.describe("A file that holds the prompt, relative to this one."),
  inputs: listOf(text).describe("Files whose whole text goes into the prompt."),
  for_each: text.describe("A glob. The step runs once for each matching file, which is {{item}}."),
  parallel: yesOrNo.describe("Run the items of for_each side by side. Default false."),
  tasks: text.describe("On build: a plan, whose tasks are built one at a time, each in a new session."),
  when: shellCommand.describe("A shell command. With exit code 0 the step runs, and with 1 it is skipped."),
  on_fail: text.describe("The earlier step that fixes a failed command, a failed check or a blocking review."),
  artifacts: listOf(z.union([text, artifactSchema])).describe("The files that the step must write."),
  writes: listOf(text).describe("Globs. A change anywhere else is a finding."),
  checks: listOf(shellCommand).describe("Shell commands that must exit 0."),
  autofix: yesOrNo.describe("Correct heading levels without asking the agent. Default false."),
  metrics: z.record(z.string(), z.union([text, metric])).describe("Figures for the checkpoint's panel, by label."),
  ...Object.assign({}, ...KINDS.map(({ options }) => options.shape)) as Record<never, never>,
}).partial();

const phase = step.extend({
  id: identifier.describe("Unique in the pipeline."),
  name: text.optional().describe("Shown in panels. Default: the id."),
  checkpoint: yesOrNo.optional().describe("Whether to wait for a decision afterwards. Default true."),
  parallel: yesOrNo.optional().describe("Run its steps side by side. Default false."),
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

const positiveDuration = duration.refine((ms) => ms > 0, "must be longer than 0");

const paramName = z.string().regex(
  /^[A-Za-z][\w-]*$/,
  'must start with a letter, and hold only letters, digits, "_" and "-"',
);

const limits = z.strictObject({
  retries: whole(0).describe("Further turns after a cutoff that produced nothing. Default 1."),
  repairs: whole(0).describe("Turns to fix findings. Default 2."),
  hardening: whole(0).describe("Hardening cycles. Default 3."),
  rework: whole(0).describe("How often one step may send work back to its on_fail. Default 2."),
  timeout: positiveDuration.describe("The longest turn, set-up, check or suite. Default 60m."),
  idle: positiveDuration.describe("The longest silence of an agent. Default 10m."),
  mutation: duration.describe("How long Delivery looks for lines that no test holds. 0 is off. Default 60s."),
  wait: duration.describe("How long one step may wait for rate limits in all. Default 6h."),
  parallel: whole(1).describe("How many steps may run at once. Default 2."),
  runs: whole(1).describe("How many queued runs may work at once. Default 1."),
  cost_usd: dollars.describe("The run stops, resumably, at this cost."),
  tokens: whole(1).describe("The run stops, resumably, at this many tokens."),
}).partial();

/** The top-level keys of a configuration file. `phases` has its own schema, since `resume` does not read it. */
export const settingsSchema = z.strictObject({
  $schema: z.string().optional(),
  agents: z.record(
    z.string(),
    z.union([agentSchema, z.string().pipe(z.enum(AGENT_KINDS)).meta({ enum: [...AGENT_KINDS] })]),
  )
    .nullish()
    .describe("Agents by name. A step that names none uses `default`."),
  limits: limits.nullish().describe("Budgets and time limits."),
  workspace: workspaceSchema.nullish().describe("How checkouts are prepared and tested."),
  delivery: deliverySchema.nullish()
    .describe("What Approve does at Delivery, such as pushing a new branch in place of merging."),
  notify: z.union([z.array(anyText), text]).nullish()
    .describe("A command to run when a run waits, fails or is delivered. It gets JSON on stdin."),
  pipeline: text.optional()
    .describe("full, express, quick, factory, recon, or the path of a file that holds `phases`."),
  params: z.record(paramName, anyText.nullable()).nullish()
    .describe("Parameters and their defaults. One that is null must be given with --set."),
  phases: z.unknown().optional(),
});

/** A configuration file as written. */
export type WrittenSettings = z.output<typeof settingsSchema>;
