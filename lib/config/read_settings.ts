import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { posix, resolve } from "node:path";
import type * as z from "zod";
import { type AgentKind, type AgentSettings, isProgramKind, PROGRAM_KINDS } from "../agents/settings.ts";
import { UsageError } from "../errors.ts";
import { variableFor } from "../run/pipeline.ts";
import { splitWords } from "../run/shell_text.ts";
import { findProgram } from "../system/programs.ts";
import { type Host, parseHost, whyUnreachable } from "../system/sandbox/hosts.ts";
import type { Shared } from "../system/sandbox/policy.ts";
import { didYouMean } from "../text/format.ts";
import type { Layer, Overrides } from "./layers.ts";
import type { workspaceSchema, WrittenAgent } from "./schema.ts";
import type { Settings, WorkspaceSettings } from "./settings.ts";
import { expandHome, type Location, workspacePath } from "./source.ts";

/** The agents of all layers. `default` is the one that `--agent` names, else the configured or only one, else on PATH. */
export function readAgents(layers: Layer[], overrides: Overrides, path: string): Pick<Settings, "agents" | "detected"> {
  const agents = new Map<string, AgentSettings>();
  const locations = new Map<string, Location>();
  for (const { written, where, folder } of layers) {
    for (const [name, entry] of Object.entries(written.agents ?? {})) {
      locations.set(name, where.at("agents", name));
      agents.set(
        name,
        readAgent(name, typeof entry === "string" ? { kind: entry } : entry, locations.get(name)!, folder),
      );
    }
  }
  for (const [name, where] of locations) checkFallback(name, agents, where.at("fallback"));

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

function bareAgent(kind: AgentKind): AgentSettings {
  return { name: "default", kind, command: [kind], args: [], env: {} };
}

/** The first agent program on PATH. */
export function detectAgent(path?: string): AgentKind | undefined {
  return PROGRAM_KINDS.find((kind) => findProgram(kind, path) !== null);
}

function readAgent(name: string, written: WrittenAgent, where: Location, folder: string): AgentSettings {
  const { kind, command = isProgramKind(kind) ? [kind] : [], args = [], env = {} } = written;
  const isPath = typeof command === "string" && command.includes("/") && existsSync(resolve(folder, command));
  const words = isPath ? [command] : readWords(command, where.at("command"));
  if (!words[0]) where.at("command").fail(`the agent "${name}" needs "command": the program to run, and its arguments`);
  const { context = Infinity, max_output = 0 } = written;
  if (max_output >= context) {
    where.at("max_output").fail(`"max_output" leaves no room for a prompt; make it less than "context" (${context})`);
  }
  return {
    ...written,
    name,
    command: withProgramResolved(words, folder),
    args: readWords(args, where.at("args")),
    env,
  };
}

function readWords(written: string | string[], where: Location): string[] {
  if (Array.isArray(written)) return written;
  return splitWords(written) ?? where.fail('this is not run by a shell; write it as a list, such as [sh, -c, "…"]');
}

/** `command` with a relative program path resolved against `folder`. A bare name is left to PATH. */
export function withProgramResolved([program, ...args]: string[], folder: string): string[] {
  return [program.includes("/") ? resolve(folder, expandHome(program)) : program, ...args];
}

/** The names that an agent falls back on in turn, ending with the first repeat. */
function fallbacksOf(agent: AgentSettings, agents: Map<string, AgentSettings>): string[] {
  const names = new Set([agent.name]);
  let next = agent.fallback;
  for (; next !== undefined && !names.has(next); next = agents.get(next)?.fallback) names.add(next);
  return [...names, ...next === undefined ? [] : [next]].slice(1);
}

function checkFallback(name: string, agents: Map<string, AgentSettings>, where: Location): void {
  const chain = fallbacksOf(agents.get(name)!, agents);
  if (chain.length > 0 && chain[0] !== "default" && !agents.has(chain[0])) {
    where.fail(`no agent is named "${chain[0]}"${didYouMean(chain[0], [...agents.keys()])}; define it under "agents"`);
  }
  if (chain.includes(name)) where.fail(`fallback cycle: ${[name, ...chain].join(" -> ")}; remove one "fallback"`);
}

/** A `params` key, and where it is written. A value of null must be given with `--set`. */
export interface WrittenParams {
  params: Record<string, string | null> | null | undefined;
  where: Location;
}

/**
 * The value of each parameter: from `--set`, else from the last file that names it. Where no run is being started,
 * `set` is undefined, and a parameter that must be given is null.
 */
export function readParams(
  files: WrittenParams[],
  set: Record<string, string> | undefined,
): Record<string, string | null> {
  const declared = new Map(
    files.flatMap(({ params, where }) =>
      Object.entries(params ?? {}).map(([name, value]) => [name, { value, where: where.at("params", name) }] as const)
    ),
  );
  const names = [...declared.keys()];
  for (const name of Object.keys(set ?? {}).filter((name) => !declared.has(name))) {
    const message = `--set: no parameter is named "${name}"${didYouMean(name, names)}`;
    const file = files.findLast(({ params }) => params);
    if (!file) throw new UsageError(`${message}; this pipeline has no "params"`);
    file.where.at("params").fail(`${message}; the parameters are ${names.join(", ")}`, "key");
  }
  return Object.fromEntries([...declared].map(([name, { value, where }]) => {
    const variable = variableFor(`params.${name}`);
    const twin = names.find((other) => variableFor(`params.${other}`) === variable);
    if (twin !== name) where.fail(`"${name}" and "${twin}" would both be ${variable}; rename one`, "key");
    const given = set && Object.hasOwn(set, name) ? set[name] : value;
    if (set && given === null) {
      where.fail(`the parameter "${name}" has no value; give it with --set ${name}=VALUE`, "key");
    }
    return [name, given];
  }));
}

type WrittenShare = string | { path: string; writable?: boolean };

/** Those of `share` and `network` that a file's `workspace` has. A relative path starts at the file's `folder`. */
export function readSandbox(
  { share, network }: { share?: WrittenShare[]; network?: string[] },
  folder: string,
  where: Location,
): { share?: Shared[]; network?: Host[] } {
  return {
    ...share && { share: share.map((entry, index) => readShared(entry, folder, where.at("share", index))) },
    ...network && { network: network.map((host, index) => readHost(host, where.at("network", index))) },
  };
}

function readShared(written: WrittenShare, folder: string, where: Location): Shared {
  const { path, writable = false } = typeof written === "string" ? { path: written } : written;
  const plain = path.trim().replace(/^(?:~|\$HOME|\$\{HOME\})(?=\/|$)/, () => process.env.HOME || homedir());
  if (/^[~$]|\*/.test(plain)) {
    where.fail(`"${path}" is not expanded; name one file or folder, by its full path or from "~/"`);
  }
  if (/:r[ow]$/.test(plain)) {
    where.fail(`"${path}": a path is read-only, unless written as { path: …, writable: true }`);
  }
  return { path: resolve(folder, plain), writable };
}

function readHost(written: string, where: Location): Host {
  const host = parseHost(written) ??
    where.fail(`"${written}" is not a host; write one in each entry, as pypi.org, db.internal:5432 or "*.example.com"`);
  const problem = whyUnreachable(host);
  return problem === null ? host : where.fail(`"${written}" ${problem}`);
}

/** One file's `workspace`, and where it stands. */
interface WrittenWorkspace {
  written: z.output<typeof workspaceSchema>;
  where: Location;
}

/**
 * Applies `workspace.dir`: puts a `cd` before each command, and makes the cache's paths relative to the root. Code that
 * runs a command, or quotes it to an agent, can then ignore the setting.
 */
export function fromRoot(merged: WorkspaceSettings, layers: WrittenWorkspace[]): Partial<WorkspaceSettings> {
  const [withDir, withCache] = (["dir", "cache"] as const).map((key) => layers.findLast(({ written }) => written[key]));
  const isRoot = !withDir?.written.dir || /^\.\/?$/.test(withDir.written.dir.trim());
  const dir = isRoot ? undefined : workspacePath(withDir.written.dir ?? "", withDir.where.at("dir"));
  const settings: Partial<WorkspaceSettings> = withDir ? { dir } : {};
  for (const key of ["setup", "test", "teardown"] as const) {
    const command = merged[key];
    if (dir !== undefined && command !== undefined) settings[key] = inFolder(dir, command);
  }
  if (withCache?.written.cache) {
    const { written: { cache }, where } = withCache;
    const read = (key: "key" | "paths"): string[] =>
      cache[key].map((path, index) =>
        workspacePath(/^[/~]/.test(path) ? path : posix.join(dir ?? "", path.trim()), where.at("cache", key, index))
      );
    const paths = [...new Set(read("paths"))];
    const glob = paths.findIndex((path) => path.includes("*"));
    if (glob !== -1) where.at("cache", "paths", glob).fail("a cached path cannot be a glob; list each folder");
    const outermost = paths.filter((path) => !paths.some((other) => path.startsWith(`${other}/`)));
    settings.cache = { key: read("key"), paths: outermost };
  }
  return settings;
}

function inFolder(dir: string, command: string): string {
  const folder = /^\w[\w./-]*$/.test(dir) ? dir : `'./${dir.replaceAll("'", "'\\''")}'`;
  // `&&` would guard only the first command of a list.
  return /[;&|\n#]/.test(command.trim()) ? `cd ${folder} || exit; ${command}` : `cd ${folder} && ${command}`;
}
