import * as z from "zod";
import { AGENT_KINDS } from "../agents/settings.ts";
import { anyText, text, whole } from "./fields.ts";

const variable = z.string().regex(/^[A-Za-z_]\w*$/, "must be the name of an environment variable");
const words = z.union([z.array(anyText), text]);

/** An entry of `agents`. */
export const agentSchema = z.strictObject({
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
  context: whole(1024).optional()
    .describe("The size of the model's context window, in tokens."),
  max_output: whole(1).optional().describe("The most tokens in one reply. Default: a quarter of context."),
});

/** An entry of `agents` as written. */
export type WrittenAgent = z.output<typeof agentSchema>;
