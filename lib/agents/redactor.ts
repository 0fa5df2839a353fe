import type { AgentSettings } from "./settings.ts";

/** The settings of an agent that may hold a key. */
type KeyHolder = Pick<AgentSettings, "base_url" | "api_key_env"> & { env: Record<string, string | undefined> };

const MASK = "[redacted]";
const SECRET_NAME = /SECRET|PASSWORD|PASSWD|API_?KEY|(^|_)(KEY|TOKEN|CREDENTIALS?|PAT|AUTH)$/i;
/** A path, a number or a switch: a setting about a secret, and not one. */
const HARMLESS_VALUE = /^(\/[\w.-]+\/.*|\d{1,9}|true|false)$/;
/** Secrets inside a longer value: a URL's password, a key in inline JSON, an authorization header. */
const EMBEDDED = [
  /:\/\/[^\s/:@]*:([^\s/@]{4,})@/g,
  /"(?:api_?key|token|secret)"\s*:\s*"([^"{]{8,})"/gi,
  /(?:bearer|api-key:) +([\w.~+/=-]{8,})/gi,
];
const RESPONSE_HEADERS = /"responseHeaders":\{(?:"(?:[^"\\]|\\.){0,4096}"|[,:]){0,1024}\}/g;

/**
 * A function that masks these agents' keys: the value of each `api_key_env` (of four characters or more), secret-looking
 * variables in their environment, and the response headers that an agent may echo.
 */
export function redactor(agents: KeyHolder[]): (text: string) => string {
  const spellings = [...new Set(secretsOf(agents).flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]))]
    .sort((a, b) => b.length - a.length);
  return (text) => {
    for (const spelling of spellings) text = text.replaceAll(spelling, MASK);
    return text.includes('"responseHeaders"') ? text.replace(RESPONSE_HEADERS, `"responseHeaders":"${MASK}"`) : text;
  };
}

/** The values that `redactor` masks. */
export function secretsOf(agents: KeyHolder[]): string[] {
  const secrets = new Set(inheritedSecrets ??= secretsIn(process.env));
  for (const agent of agents) {
    for (const secret of secretsIn({ ...agent.env, base_url: agent.base_url })) secrets.add(secret);
    const key = apiKeyOf(agent)?.trim() ?? "";
    if (key.length >= 4) secrets.add(key);
  }
  return [...secrets];
}

/** The value of the variable that the agent's `api_key_env` names. */
export function apiKeyOf(agent: KeyHolder): string | undefined {
  return agent.api_key_env === undefined ? undefined : agent.env[agent.api_key_env] ?? process.env[agent.api_key_env];
}

let inheritedSecrets: string[] | undefined;

function secretsIn(variables: Record<string, string | undefined>): string[] {
  return Object.entries(variables).flatMap(([name, value = ""]) => {
    const embedded = EMBEDDED.flatMap((pattern) => [...value.matchAll(pattern)].map((match) => match[1]));
    if (!SECRET_NAME.test(name) || HARMLESS_VALUE.test(value)) return embedded;
    // Output is read a line at a time, so each line of a long key is a secret by itself.
    return [...embedded, ...value.split("\n").map((line) => line.trim()).filter((line) => line.length >= 8)];
  });
}
