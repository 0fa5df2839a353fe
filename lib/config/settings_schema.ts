import * as z from "zod";
import { AGENT_KINDS } from "../agents/settings.ts";
import { agentSchema } from "./agent_schema.ts";
import { deliverySchema } from "./delivery_schema.ts";
import { anyText, dollars, duration, text, whole } from "./fields.ts";
import { workspaceSchema } from "./workspace_schema.ts";

const positiveDuration = duration.refine((ms) => ms > 0, "must be longer than 0");

const paramName = z.string().regex(
  /^[A-Za-z][\w-]*$/,
  'must start with a letter, and hold only letters, digits, "_" and "-"',
);

const limits = z.strictObject({
  retries: whole(0).describe("Further turns after a cutoff that produced nothing. Default 1."),
  repairs: whole(0).describe("Turns to mend findings. Default 2."),
  hardening: whole(0).describe("Hardening cycles. Default 3."),
  rework: whole(0).describe("How often one step may send work back to its on_fail. Default 2."),
  timeout: positiveDuration.describe("The longest turn, set-up, check or suite. Default 60m."),
  idle: positiveDuration.describe("The longest silence of an agent. Default 10m."),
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
  delivery: deliverySchema.nullish().describe(
    "Makes Approve commit to a new branch, and push it, in place of merging.",
  ),
  notify: z.union([z.array(anyText), text]).nullish()
    .describe("A command to run when a run waits, fails or is delivered. It gets JSON on stdin."),
  pipeline: text.optional().describe(
    "full, express, quick, factory, recon, or the path of a file that holds `phases`.",
  ),
  params: z.record(paramName, anyText.nullable()).nullish()
    .describe("Parameters and their defaults. One that is null must be given with --set."),
  phases: z.unknown().optional(),
});

/** A configuration file as written. */
export type WrittenSettings = z.output<typeof settingsSchema>;
