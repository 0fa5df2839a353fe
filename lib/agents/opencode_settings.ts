import { join } from "node:path";
import { givenVariables } from "./adapter.ts";
import { ownFolder, share, usualFolder, variableOf } from "./agent_home.ts";
import { windowOf } from "./context_window.ts";
import { JsonEvent } from "./json_event.ts";
import { opencodePlugin } from "./opencode_plugin.ts";
import type { AgentSettings } from "./settings.ts";
import type { TurnRequest } from "./turn.ts";

/** The agent's model as opencode names it: "provider/model". The server at `base_url` is the provider `local`. */
export function modelName({ base_url, model }: AgentSettings): string | undefined {
  return base_url ? `local/${model?.replace(/^local\//, "") ?? "default"}` : model;
}

/** The variables that give opencode the agent's settings and Gatehouse's plugin, beside the person's own. */
export function opencodeSettings(request: TurnRequest): Record<string, string> {
  const { agent, scratch, privateHistory } = request;
  const theirs = JsonEvent.parse(variableOf(agent, "OPENCODE_CONFIG_CONTENT") ?? "") ?? new JsonEvent({});
  const config = theirs.merged({ plugin: [opencodePlugin(scratch)], ...providerSettings(agent) });
  return {
    OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
    // Without this it asks for no more than 32,000, whatever the model's limit.
    ...givenVariables({ OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX: agent.max_output }),
    ...(privateHistory && privateData(request)),
  };
}

function providerSettings(agent: AgentSettings): object {
  const { base_url, api_key_env, effort } = agent;
  const [, id, model] = /^(.+?)\/(.+)$/.exec(modelName(agent) ?? "") ?? [];
  const { context, output } = windowOf(agent);
  if (!id || !(base_url || api_key_env || context)) return {};
  const options = { baseURL: base_url, apiKey: api_key_env && `{env:${api_key_env}}` };
  const limit = context && { context, output };
  if (!base_url) return { provider: { [id]: { options, models: limit && { [model]: { limit } } } } };
  const variants = effort && { [effort]: { reasoningEffort: effort } };
  const provider = { npm: "@ai-sdk/openai-compatible", options, models: { [model]: { variants, limit } } };
  return { share: "disabled", enabled_providers: [id], provider: { [id]: provider } };
}

/** Its database, snapshots, logs and long tool output all lie in the data folder, which other programs need too. */
function privateData({ agent, scratch }: TurnRequest): Record<string, string> {
  const [usual, data] = [usualFolder(agent, "XDG_DATA_HOME", ".local/share"), ownFolder(scratch, "data")];
  const own = ownFolder(data, "opencode");
  share(usual, data, /./);
  share(join(usual, "opencode"), own, /auth\.json$|^account\.json$|^bin$/);
  return { XDG_DATA_HOME: data, OPENCODE_DB: join(own, "opencode.db") };
}
