import * as z from "zod";
import { anyText, dollars, duration, listOf, shellCommand, text, whole } from "./fields.ts";
import { AGENT_KINDS } from "./settings.ts";

const variable = z.string().regex(/^[A-Za-z_]\w*$/, "must be the name of an environment variable");
const words = z.union([z.array(anyText), text]);
const positiveDuration = duration.refine((ms) => ms > 0, "must be longer than 0");

const agent = z.strictObject({
  kind: z.enum(AGENT_KINDS).describe("Which agent program this is."),
  model: text.optional().describe("The model, as the agent names it."),
  effort: text.optional().describe("The reasoning effort, as the agent names it."),
  family: text.optional().describe("The model's family, to tell whether sealer and builder differ."),
  command: words.optional().describe("The program and its leading arguments."),
  args: words.optional().describe("Further arguments for every turn."),
  env: z.record(variable, anyText).optional().describe("Further environment variables."),
  fallback: text.optional().describe("The agent that takes over at a rate limit."),
  base_url: z.string().regex(/^https?:\/\/\S+$/, "must be a URL such as http://localhost:8080/v1").optional()
    .describe("A model server to use in place of the agent's own."),
  api_key_env: variable.optional().describe("The name of the variable that holds the key for base_url."),
});

const limits = z.strictObject({
  retries: whole(0).describe("Further turns after a cutoff that produced nothing. Default 1."),
  repairs: whole(0).describe("Turns to mend findings. Default 2."),
  hardening: whole(0).describe("Hardening cycles. Default 3."),
  timeout: positiveDuration.describe("The longest turn, set-up, check or suite. Default 60m."),
  idle: positiveDuration.describe("The longest silence of an agent. Default 10m."),
  wait: duration.describe("How long one step may wait for rate limits in all. Default 6h."),
  parallel: whole(1).describe("How many steps may run at once. Default 2."),
  cost_usd: dollars.describe("The run stops, resumably, at this cost."),
  tokens: whole(1).describe("The run stops, resumably, at this many tokens."),
}).partial();

const workspace = z.strictObject({
  setup: shellCommand.describe("A shell command that prepares each checkout."),
  copy: listOf(text).describe("Untracked files to copy into each checkout. They are never committed."),
  test: shellCommand.describe("The shell command that runs the project's tests."),
  sandbox: z.enum(["auto", "required", "off"]).describe("Whether to confine agents with bubblewrap. Default auto."),
}).partial();

/** The top-level keys of a configuration file. `phases` has its own schema, since `resume` does not read it. */
export const settingsSchema = z.strictObject({
  $schema: z.string().optional(),
  agents: z.record(z.string(), z.union([agent, z.string().pipe(z.enum(AGENT_KINDS)).meta({ enum: [...AGENT_KINDS] })]))
    .nullish()
    .describe("Agents by name. A step that names none uses `default`."),
  limits: limits.nullish().describe("Budgets and time limits."),
  workspace: workspace.nullish().describe("How checkouts are prepared and tested."),
  notify: z.union([z.array(anyText), text]).nullish()
    .describe("A command to run when a run waits, fails or is delivered. It gets JSON on stdin."),
  pipeline: text.optional().describe("full, express, recon, or the path of a file that holds `phases`."),
  phases: z.unknown().optional(),
});

/** A configuration file as written. */
export type WrittenSettings = z.output<typeof settingsSchema>;

/** An entry of `agents` as written. */
export type WrittenAgent = z.output<typeof agent>;
