import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { posix, resolve } from "node:path";
import type * as z from "zod";
import { type AgentKind, type AgentSettings, isProgramKind, PROGRAM_KINDS } from "../agents/settings.ts";
import { UsageError } from "../errors.ts";
import { splitWords } from "../run/shell_text.ts";
import { variableFor } from "../run/template.ts";
import { findProgram } from "../system/find_program.ts";
import { type Host, parseHost, whyUnreachable } from "../system/sandbox/hosts.ts";
import { didYouMean } from "../text/suggest.ts";
import type { Layer, Overrides } from "./layers.ts";
import type { workspaceSchema, WrittenAgent } from "./schema.ts";
import type { Settings, Shared, WorkspaceSettings } from "./settings.ts";
import { expandHome, type Place, workspacePath } from "./source.ts";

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

/** A `params` key, and where it is written. A value of null must be given with `--set`. */
export interface WrittenParams {
  params: Record<string, string | null> | null | undefined;
  place: Place;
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
    files.flatMap(({ params, place }) =>
      Object.entries(params ?? {}).map(([name, value]) => [name, { value, place: place.at("params", name) }] as const)
    ),
  );
  const names = [...declared.keys()];
  for (const name of Object.keys(set ?? {}).filter((name) => !declared.has(name))) {
    const message = `--set: no parameter is named "${name}"${didYouMean(name, names)}`;
    const file = files.findLast(({ params }) => params);
    if (!file) throw new UsageError(`${message}; this pipeline has no "params"`);
    file.place.at("params").fail(`${message}; the parameters are ${names.join(", ")}`, "key");
  }
  return Object.fromEntries([...declared].map(([name, { value, place }]) => {
    const variable = variableFor(`params.${name}`);
    const twin = names.find((other) => variableFor(`params.${other}`) === variable);
    if (twin !== name) place.fail(`"${name}" and "${twin}" would both be ${variable}; rename one`, "key");
    const given = set && Object.hasOwn(set, name) ? set[name] : value;
    if (set && given === null) {
      place.fail(`the parameter "${name}" has no value; give it with --set ${name}=VALUE`, "key");
    }
    return [name, given];
  }));
}

type WrittenShare = string | { path: string; writable?: boolean };

/** Those of `share` and `network` that a file's `workspace` has. A relative path starts at the file's `folder`. */
export function readSandbox(
  { share, network }: { share?: WrittenShare[]; network?: string[] },
  folder: string,
  place: Place,
): { share?: Shared[]; network?: Host[] } {
  return {
    ...share && { share: share.map((entry, index) => readShared(entry, folder, place.at("share", index))) },
    ...network && { network: network.map((host, index) => readHost(host, place.at("network", index))) },
  };
}

function readShared(
  written: WrittenShare,
  folder: string,
  place: Place,
): Shared {
  const { path, writable = false } = typeof written === "string" ? { path: written } : written;
  const plain = path.trim().replace(/^(?:~|\$HOME|\$\{HOME\})(?=\/|$)/, () => process.env.HOME || homedir());
  if (/^[~$]|\*/.test(plain)) {
    place.fail(`"${path}" is not expanded; name one file or folder, by its full path or from "~/"`);
  }
  if (/:r[ow]$/.test(plain)) {
    place.fail(`"${path}": a path is read-only, unless written as { path: …, writable: true }`);
  }
  return { path: resolve(folder, plain), writable };
}

function readHost(written: string, place: Place): Host {
  const host = parseHost(written) ??
    place.fail(`"${written}" is not a host; write one in each entry, as pypi.org, db.internal:5432 or "*.example.com"`);
  const problem = whyUnreachable(host);
  return problem === null ? host : place.fail(`"${written}" ${problem}`);
}

/** One file's `workspace`, and where it stands. */
export interface WrittenWorkspace {
  written: z.output<typeof workspaceSchema>;
  place: Place;
}

/**
 * The settings that `workspace.dir` bears on, restated from the repository's root, where every command starts. So
 * nothing that runs a command, or quotes it to an agent, needs to know of the folder.
 */
export function fromRoot(merged: WorkspaceSettings, layers: WrittenWorkspace[]): Partial<WorkspaceSettings> {
  const [withDir, withCache] = (["dir", "cache"] as const).map((key) => layers.findLast(({ written }) => written[key]));
  const isRoot = !withDir?.written.dir || /^\.\/?$/.test(withDir.written.dir.trim());
  const dir = isRoot ? undefined : workspacePath(withDir.written.dir ?? "", withDir.place.at("dir"));
  const settings: Partial<WorkspaceSettings> = withDir ? { dir } : {};
  for (const key of ["setup", "test", "teardown"] as const) {
    const command = merged[key];
    if (dir !== undefined && command !== undefined) settings[key] = inFolder(dir, command);
  }
  if (withCache?.written.cache) {
    const { written: { cache }, place } = withCache;
    const read = (key: "key" | "paths"): string[] =>
      cache[key].map((path, index) =>
        workspacePath(/^[/~]/.test(path) ? path : posix.join(dir ?? "", path.trim()), place.at("cache", key, index))
      );
    const paths = [...new Set(read("paths"))];
    const glob = paths.findIndex((path) => path.includes("*"));
    if (glob !== -1) place.at("cache", "paths", glob).fail("a cached path cannot be a glob; list each folder");
    const outermost = paths.filter((path) => !paths.some((other) => path.startsWith(`${other}/`)));
    settings.cache = { key: read("key"), paths: outermost };
  }
  return settings;
}

function inFolder(dir: string, command: string): string {
  const folder = /^\w[\w./-]*$/.test(dir) ? dir : `'./${dir.replaceAll("'", "'\\''")}'`;
  // After `&&`, only the first command of a list would be kept from running in the wrong folder.
  return /[;&|\n#]/.test(command.trim()) ? `cd ${folder} || exit; ${command}` : `cd ${folder} && ${command}`;
}
