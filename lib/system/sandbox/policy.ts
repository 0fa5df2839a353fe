import { remove } from "../files.ts";
import type { Host } from "./hosts.ts";

/** `workspace.sandbox`. */
export type SandboxLevel = "auto" | "required" | "strict" | "off";

/** Variables by name. `undefined` removes one. */
export type Variables = Record<string, string | undefined>;

/** A file or folder that is shown as it really is, with its sockets. */
export interface Shared {
  path: string;
  writable: boolean;
}

/**
 * What one turn or command may see, write and reach. Whatever it does not name is read-only, except that temporary
 * folders are private, and writes to the home folder go to a layer. `strict` empties the home folder instead, and
 * `off` keeps only the variables and git's settings.
 */
export interface SandboxPolicy {
  level: SandboxLevel;
  /** The folder that the process works in. It is always writable. */
  checkout: string;
  /** Gatehouse's own folder, which is hidden and cannot be shared. The checkout may be inside it. */
  state: string;
  /** Credentials. A path is hidden unless it is itself shared. */
  hidden: string[];
  shared: Shared[];
  /** Readable, even in a folder that is private. */
  visible: string[];
  /** Never writable, wherever they are visible. */
  readOnly: string[];
  /** An agent's settings and hooks, which are read-only though their folder is not. */
  settings: Setting[];
  /** Folders that are replaced by writable ones of the checkout's own, which start empty. */
  replaced: string[];
  /** Files and folders of which the process gets a copy, for as long as it runs. */
  copied: string[];
  /** Files that are shown with this text in place of their own, unless they are shared. */
  masked: Record<string, string>;
  /** The folder at which the checkout's files are shown too; null to leave that folder as it is. */
  standIn: StandIn | null;
  /** Files to put in an empty home folder, by name. */
  homeFiles: Record<string, string>;
  /** A command line whose program, with what that needs to start, and the files that it names are visible. */
  program: string[];
  /** Null keeps the machine's network. */
  network: Network | null;
  /** Laid over the inherited variables, and over the checkout's `PORT` and `COMPOSE_PROJECT_NAME`. */
  env: Variables;
  /** Keys and values that git takes over those of any file. */
  gitConfig: [string, string][];
}

/** A file or folder of settings. */
export interface Setting {
  path: string;
  /** What is put there if it is missing, since only what exists can be made read-only. */
  blank: { file: string } | "folder" | null;
}

/** Another checkout of the same project, which a search path or an editable install may name. */
export interface StandIn {
  folder: string;
  /** What git does not track there, relative to `folder`, with a wholly untracked folder as one entry. */
  untracked: string[];
}

/** All that can be reached from a sandbox without the machine's network. */
export interface Network {
  modelServer: Host | null;
  hosts: Host[];
  /** Told of each request for any other host, as `name:port`. */
  onRefused(host: string): void;
  /** Told when an allowed host does not answer, since the process sees only a closed connection. */
  onUnreachable(host: string, reason: string): void;
}

/** The folder, beside a checkout, that holds its layer of the home folder, its private caches and its port. */
export function sandboxFolder(checkout: string): string {
  return `${checkout}.sandbox`;
}

/** Removes all that the sandbox keeps for a checkout. Call it whenever the checkout is removed or made anew. */
export function disposeSandbox(checkout: string): void {
  remove(sandboxFolder(checkout));
}
