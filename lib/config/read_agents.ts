import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { type AgentKind, type AgentSettings, isProgramKind, PROGRAM_KINDS } from "../agents/settings.ts";
import { UsageError } from "../errors.ts";
import { splitWords } from "../run/shell_text.ts";
import { findProgram } from "../system/find_program.ts";
import { didYouMean } from "../text/suggest.ts";
import type { WrittenAgent } from "./agent_schema.ts";
import type { Layer, Overrides } from "./layers.ts";
import { expandHome } from "./paths.ts";
import type { Settings } from "./settings.ts";
import type { Place } from "./source.ts";

/** The first agent program on PATH. */
export function detectAgent(path?: string): AgentKind | undefined {
  return PROGRAM_KINDS.find((kind) => findProgram(kind, path) !== null);
}

/** `command` with a relative program path resolved against `folder`. A bare name is left to PATH. */
export function withProgramResolved([program, ...args]: string[], folder: string): string[] {
  return [program.includes("/") ? resolve(folder, expandHome(program)) : program, ...args];
}

/** The agents of all layers, with `default` settled by the flags, by being the only agent, or by looking on PATH. */
export function readAgents(layers: Layer[], overrides: Overrides, path: string): Pick<Settings, "agents" | "detected"> {
  const agents = new Map<string, AgentSettings>();
  const places = new Map<string, Place>();
  for (const { written, place, folder } of layers) {
    for (const [name, entry] of Object.entries(written.agents ?? {})) {
      places.set(name, place.at("agents", name));
      agents.set(name, readAgent(name, typeof entry === "string" ? { kind: entry } : entry, places.get(name)!, folder));
    }
  }
  for (const [name, place] of places) checkFallback(name, agents, place.at("fallback"));

  const configured = agents.get("default") ?? (agents.size === 1 ? [...agents.values()][0] : undefined);
  const named = overrides.agent === undefined ? configured : agentNamed(overrides.agent, agents, configured);
  const detected = named ? undefined : detectAgent(path);
  const chosen = named ?? (detected && bareAgent(detected));
  if (chosen) {
    const { fallback: _fallback, ...alone } = chosen;
    // An agent that falls back on `default` cannot keep doing so once it is the default itself.
    const circular = fallbacksOf(chosen, agents).includes("default");
    const model = overrides.model === undefined ? {} : { model: overrides.model };
    agents.set("default", { ...circular ? alone : chosen, ...model, name: "default" });
  }
  return { agents: Object.fromEntries(agents), ...detected && { detected: true } };
}

function bareAgent(kind: AgentKind): AgentSettings {
  return { name: "default", kind, command: [kind], args: [], env: {} };
}

function agentNamed(name: string, agents: Map<string, AgentSettings>, configured?: AgentSettings): AgentSettings {
  const agent = agents.get(name) ?? (configured?.kind === name ? configured : undefined);
  if (agent) return agent;
  const kind = PROGRAM_KINDS.find((kind) => kind === name);
  if (kind) return bareAgent(kind);
  const choices = [...new Set([...agents.keys(), ...PROGRAM_KINDS])];
  throw new UsageError(
    `--agent: no agent is named "${name}"${didYouMean(name, choices)}; choose from ${choices.join(", ")}`,
  );
}

function readWords(written: string | string[], place: Place): string[] {
  if (Array.isArray(written)) return written;
  return splitWords(written) ?? place.fail('this is not run by a shell; write it as a list, such as [sh, -c, "…"]');
}

function readAgent(name: string, written: WrittenAgent, place: Place, folder: string): AgentSettings {
  const { kind, command = isProgramKind(kind) ? [kind] : [], args = [], env = {} } = written;
  const isPath = typeof command === "string" && command.includes("/") && existsSync(resolve(folder, command));
  const words = isPath ? [command] : readWords(command, place.at("command"));
  if (!words[0]) place.at("command").fail(`the agent "${name}" needs "command": the program to run, and its arguments`);
  const { context = Infinity, max_output = 0 } = written;
  if (max_output >= context) {
    place.at("max_output").fail(`"max_output" leaves no room for a prompt; make it less than "context" (${context})`);
  }
  return {
    ...written,
    name,
    command: withProgramResolved(words, folder),
    args: readWords(args, place.at("args")),
    env,
  };
}

/** The names that an agent falls back on in turn, ending with the first repeat. */
function fallbacksOf(agent: AgentSettings, agents: Map<string, AgentSettings>): string[] {
  const names = new Set([agent.name]);
  let next = agent.fallback;
  for (; next !== undefined && !names.has(next); next = agents.get(next)?.fallback) names.add(next);
  return [...names, ...next === undefined ? [] : [next]].slice(1);
}

function checkFallback(name: string, agents: Map<string, AgentSettings>, place: Place): void {
  const chain = fallbacksOf(agents.get(name)!, agents);
  if (chain.length > 0 && chain[0] !== "default" && !agents.has(chain[0])) {
    place.fail(`no agent is named "${chain[0]}"${didYouMean(chain[0], [...agents.keys()])}; define it under "agents"`);
  }
  if (chain.includes(name)) place.fail(`fallback cycle: ${[name, ...chain].join(" -> ")}; remove one "fallback"`);
}
