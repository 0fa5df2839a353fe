// Says what each turn and command of a run may see and reach. `superviseIn` enforces that.
import { mkdirSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { keyVariables, othersPaths, ownPaths, providersOf } from "../agents/own_folders.ts";
import type { AgentSettings } from "../agents/settings.ts";
import type { Settings } from "../config/settings.ts";
import { UsageError } from "../errors.ts";
import { type OutsideView, outsideView } from "../git/outside_view.ts";
import { userConfigFolder } from "../git/repository.ts";
import { homeOf } from "../store/folders.ts";
import { textOf } from "../system/files.ts";
import {
  credentialPaths,
  credentialVariables,
  misleadingVariables,
  providerPaths,
} from "../system/sandbox/credentials.ts";
import { type Host, hostText, parseHost, whyUnreachable } from "../system/sandbox/hosts.ts";
import type { Network, SandboxPolicy, Variables } from "../system/sandbox/policy.ts";
import { sandboxProblem } from "../system/sandbox/sandbox.ts";
import { maskedStartupFiles } from "../system/sandbox/startup_files.ts";
import type { Run } from "./run.ts";

/** What runs in the sandbox: set-up or teardown, any other command, or a turn of this agent. */
export type Purpose = "setup" | "command" | AgentSettings;

/** All that decides one policy. */
export interface PolicyOptions {
  settings: Pick<Settings, "workspace" | "agents">;
  purpose: Purpose;
  checkout: string;
  /** The folder that holds the checkout, and whose other contents are hidden. */
  state: string;
  /** The person's checkout; null outside a repository. */
  project: { root: string; view: OutsideView } | null;
  /** The configuration file, where there is one. */
  file: string | null;
  watcher: Pick<Network, "onRefused" | "onUnreachable">;
}

/** The one line that turns the sandbox off. */
export const SANDBOX_OFF = "workspace: { sandbox: off }";

/** How to make what set-up installs in the home folder outlast its checkout. It has no full stop. */
export const SHARE_ADVICE =
  "To keep that for every checkout, create it and list it in `workspace.share` with `writable: true`";

/** A program that tries host after host must not fill the state and the journal. */
const MOST_REFUSED_HOSTS = 100;
/** git has no helper for this scheme, and names it in its error. */
const NO_PUSH = "url.gatehouse-pushes-only-at-delivery://";
/** The user and password of a web address. */
const LOGIN = /(?<=https?:\/\/)[^\s/@"]+@/g;
const AUTHORIZATION = /^[ \t]*(extraheader\s*=\W*(authorization|private-token)|(password|token|smtppass)\s*=).*$/gim;

const views = new WeakMap<Run, Promise<OutsideView>>();

/** Whether agents and commands run in the sandbox. Throws if the settings ask for one that cannot be had. */
export function usesSandbox({ workspace: { sandbox }, agents }: Settings): boolean {
  const problem = sandboxProblem(sandbox);
  if (problem !== null) {
    throw new UsageError(
      `workspace.sandbox is "${sandbox}", but ${problem.fact}.\n${problem.fix}\n` +
        `Or, to let agents do all that you can, put this in gatehouse.yaml:\n  ${SANDBOX_OFF}`,
    );
  }
  if (sandbox === "strict") Object.values(agents).forEach(modelServerOf);
  return sandbox !== "off";
}

/** The policy for a turn or a command of the run, in the checkout at the folder `checkout`. */
export async function sandboxOf(run: Run, checkout: string, purpose: Purpose): Promise<SandboxPolicy> {
  const { settings, state: { repository, sandboxed }, frozen: { file } } = run;
  if (!usesSandbox(settings) && sandboxed) run.persist({ type: "unconfined" });
  const view = views.get(run) ?? outsideView(repository);
  views.set(run, view);
  const project = { root: repository.root, view: await view };
  return policyFor({ settings, purpose, checkout, state: homeOf(run.dir), project, file, watcher: watcherOf(run) });
}

/** The policy for one turn or command. */
export function policyFor(options: PolicyOptions): SandboxPolicy {
  const { settings: { workspace, agents }, purpose, checkout, state, project, file, watcher } = options;
  const { sandbox: level, share = [], network = [] } = workspace;
  const agent = typeof purpose === "string" ? null : purpose;
  const own = agent ? ownPaths(agent) : { folders: [], optional: [], settings: [], copied: [] };
  if (level !== "off") { for (const folder of own.folders) mkdirSync(folder, { recursive: true, mode: 0o700 }); }
  const providers = agent ? providersOf(agent) : [];
  const isLinked = statSync(join(checkout, ".git"), { throwIfNoEntry: false })?.isFile();
  return {
    level,
    checkout,
    state,
    hidden: [...credentialPaths(providers), ...othersPaths(agent, Object.values(agents))],
    shared: [...[...own.folders, ...own.optional].map((path) => ({ path, writable: true })), ...share],
    visible: [...project?.view.objects ?? [], ...providerPaths(providers)],
    readOnly: [
      ...project?.view.guarded ?? [],
      join(userConfigFolder(), "gatehouse"),
      process.execPath,
      // A configuration may be read from a pipe.
      ...file === null || file.startsWith("/dev/") ? [] : [file],
    ],
    settings: own.settings,
    // A linked worktree's git directory is the person's, which is read-only.
    replaced: project && isLinked ? [project.view.lfsStorage] : [],
    copied: own.copied,
    masked: {
      ...withoutCredentials(project?.view.configFiles ?? []),
      ...maskedStartupFiles((assigned) => withheldFrom(options.settings, agent, assigned)),
    },
    // Set-up may copy from the person's checkout.
    standIn: project && purpose !== "setup" ? { folder: project.root, untracked: project.view.untracked } : null,
    homeFiles: project ? { ".gitconfig": project.view.settings } : {},
    program: agent ? [...agent.command, ...agent.args] : [],
    network: level === "strict" && purpose !== "setup"
      ? { ...watcher, modelServer: agent && modelServerOf(agent), hosts: network }
      : null,
    env: variablesFor(options.settings, purpose),
    gitConfig: project ? refusingPushes(project.view) : [],
  };
}

/** A sentence that names the variables which commands do not get; none if they get all. */
export function withheldNotice(settings: Settings): string[] {
  const names = withheldFrom(settings, null).sort().join(", ");
  return names ? [`Variables withheld from this run: ${names}. To pass one on, list it in \`workspace.env\`.`] : [];
}

function variablesFor(settings: PolicyOptions["settings"], purpose: Purpose): Variables {
  const withheld = withheldFrom(settings, typeof purpose === "string" ? null : purpose);
  const passed = (settings.workspace.env ?? []).filter((name) => name in process.env);
  return {
    ...Object.fromEntries(withheld.map((name) => [name, undefined])),
    // Test runners then neither watch files nor adopt a server that is already running.
    ...purpose === "command" && { CI: "1" },
    ...Object.fromEntries(passed.map((name) => [name, process.env[name]])),
  };
}

/** The names in `env` that an agent does not get, or with null a command. */
function withheldFrom(
  { workspace, agents }: PolicyOptions["settings"],
  agent: AgentSettings | null,
  env: Variables = process.env,
): string[] {
  // Each agent's `api_key_env` is withheld from the others. But one agent may name OPENAI_API_KEY while another reads
  // it by default, so for a known kind of agent, its provider decides about the well-known names.
  const decidedByProvider = agent && agent.kind !== "command" ? credentialVariables(env, []) : [];
  const credentials = workspace.sandbox === "off" ? [] : [
    ...credentialVariables(env, agent ? providersOf(agent) : []),
    ...Object.values(agents).flatMap(({ api_key_env }) => api_key_env ?? [])
      .filter((name) => !decidedByProvider.includes(name)),
  ];
  const kept = [...workspace.env ?? [], ...agent ? keyVariables(agent) : []];
  return [...new Set([...credentials, ...misleadingVariables(env)])].filter((name) =>
    env[name] && !kept.includes(name)
  );
}

/** The text of those of git's configuration files that hold a credential, without it. CI systems leave one there. */
function withoutCredentials(files: string[]): Record<string, string> {
  return Object.fromEntries(files.flatMap((file) => {
    const text = textOf(file) ?? "";
    const masked = text.replace(LOGIN, "").replace(AUTHORIZATION, "");
    return masked === text ? [] : [[realpathSync(file), masked]];
  }));
}

/** Settings that send a push to any of the repository's remotes nowhere. Other repositories can still be pushed to. */
function refusingPushes({ fetchUrls, pushUrls }: OutsideView): [string, string][] {
  // git compares the start of an address, so a token in one need not be put in the environment.
  const starts = (url: string): string[] =>
    url.match(LOGIN) ? [url.replace(LOGIN, ""), url.slice(0, url.indexOf("//") + "//".length + 4)] : [url];
  return [
    ...[...fetchUrls, ...pushUrls].flatMap(starts).map((url): [string, string] => [`${NO_PUSH}.pushInsteadOf`, url]),
    // git applies only `insteadOf` to a remote's `pushurl`.
    ...pushUrls.flatMap(starts).map((url): [string, string] => [`${NO_PUSH}.insteadOf`, url]),
  ];
}

/** The host of an agent's `base_url`, if it has one. Throws if the strict sandbox could not reach it. */
export function modelServerOf({ name, base_url }: AgentSettings): Host | null {
  if (base_url === undefined) return null;
  const host = parseHost(base_url);
  const problem = host === null ? "names no host" : whyUnreachable(host);
  if (problem === null) return host;
  throw new UsageError(`The \`base_url\` of agent "${name}", ${host ? hostText(host) : base_url}, ${problem}.`);
}

/** What to tell the person of a host that the sandbox refused. */
export function refusalText(host: string): string {
  return `The sandbox refused a connection to ${host}. To allow it, add it to \`workspace.network\`.`;
}

/** What to tell the person of an allowed host that did not answer. */
export function unreachableText(host: string, reason: string): string {
  return `The sandbox allows ${host}, but could not connect to it (${reason}). Check that it is running.`;
}

function watcherOf(run: Run): PolicyOptions["watcher"] {
  return {
    onRefused(asked): void {
      const [host, known] = [run.clean(asked), run.state.refused_hosts];
      if (known.length >= MOST_REFUSED_HOSTS && !known.includes(host)) return;
      if (!known.includes(host)) run.apply({ type: "refused", host });
      run.warnOnce([refusalText(host)]);
    },
    onUnreachable: (host, reason) => run.warnOnce([unreachableText(host, reason)]),
  };
}
