import { mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { ownPaths } from "../agents/own_folders.ts";
import type { AgentSettings } from "../agents/settings.ts";
import type { WorkspaceSettings } from "../config/settings.ts";
import { UsageError } from "../errors.ts";
import type { OutsideView } from "../git/outside_view.ts";
import { userConfigFolder } from "../git/repository.ts";
import { type Host, hostText, parseHost, whyUnreachable } from "../system/sandbox/hosts.ts";
import type { Network, StrictWalls, Walls } from "../system/sandbox/walls.ts";

/** What is confined: set-up, any other command, or a turn of this agent. */
export type Purpose = "setup" | "command" | AgentSettings;

/** All that decides what one confined process may do. */
export interface Occasion {
  workspace: WorkspaceSettings;
  purpose: Purpose;
  checkout: string;
  /** The folder that holds the checkout, and whose other contents are hidden. */
  hidden: string;
  /** The person's checkout; null outside a repository. */
  project: { root: string; view: OutsideView } | null;
  /** The configuration file, where there is one. */
  file: string | null;
  watcher: Pick<Network, "onRefused" | "onUnreachable">;
}

/** The walls for one turn or command. */
export function wallsFor(occasion: Occasion): Walls {
  const { workspace, purpose, checkout, hidden, project, file } = occasion;
  const guarded = [...project?.view.guarded ?? [], join(userConfigFolder(), "gatehouse"), process.execPath];
  const isLinked = statSync(join(checkout, ".git"), { throwIfNoEntry: false })?.isFile();
  return {
    checkout,
    hidden,
    // A configuration may be read from a pipe.
    readOnly: [...guarded, ...file === null || file.startsWith("/dev/") ? [] : [file]],
    // A linked worktree's git directory is the person's, which is read-only.
    replaced: project && isLinked ? [project.view.lfsStorage] : [],
    // Set-up may copy from the person's checkout.
    standIn: project && purpose !== "setup" ? { folder: project.root, untracked: project.view.untracked } : null,
    strict: workspace.sandbox === "strict" ? strictWalls(occasion) : null,
  };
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

function strictWalls({ workspace: { share = [], network = [] }, purpose, project, watcher }: Occasion): StrictWalls {
  const agent = typeof purpose === "string" ? null : purpose;
  const { folders, optional } = agent ? ownPaths(agent) : { folders: [], optional: [] };
  for (const folder of folders) mkdirSync(folder, { recursive: true, mode: 0o700 });
  const shared = (writable: boolean): string[] =>
    share.filter((entry) => entry.writable === writable).map(({ path }) => path);
  return {
    shown: [...project?.view.objects ?? [], ...shared(false)],
    writable: [...folders, ...optional, ...shared(true)],
    homeFiles: project ? { ".gitconfig": project.view.settings } : {},
    program: agent ? [...agent.command, ...agent.args] : [],
    network: purpose === "setup" ? null : { ...watcher, modelServer: agent && modelServerOf(agent), hosts: network },
    env: { ...process.env, ...agent?.env },
  };
}
