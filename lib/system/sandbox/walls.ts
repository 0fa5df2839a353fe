import type { Host } from "./hosts.ts";

/** What a confined process sees differently from the rest of the machine. */
export interface Walls {
  /** The checkout that the process works in. It is always writable. */
  checkout: string;
  /** Replaced by an empty, read-only folder. The checkout may be inside it. */
  hidden: string;
  /** Never writable, wherever they are visible. */
  readOnly: string[];
  /** Folders that are replaced by writable ones of the checkout's own, which start empty. */
  replaced: string[];
  /** The folder at which the checkout's files are shown too; null to leave that folder as it is. */
  standIn: StandIn | null;
  /** Null leaves the rest of the machine, and the network, as they are. */
  strict: StrictWalls | null;
}

/** Another checkout of the same project, which a search path or an editable install may name. */
export interface StandIn {
  folder: string;
  /** What git does not track there, relative to `folder`, with a wholly untracked folder as one entry. */
  untracked: string[];
}

/** What is left to a process that gets a read-only machine, private temporary folders and an empty home folder. */
export interface StrictWalls {
  /** Visible and read-only. */
  shown: string[];
  writable: string[];
  /** Files to put in the empty home folder, by name. */
  homeFiles: Record<string, string>;
  /** A command line whose program, with what that needs to start, and the files that it names are shown. */
  program: string[];
  /** Null keeps the machine's network. */
  network: Network | null;
  /** The process's environment, for its PATH and the proxy that it would have used. */
  env: Record<string, string | undefined>;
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

/** The folder in which the sandbox keeps a checkout's home folder and replaced folders. Remove it with the checkout. */
export function sandboxFolder(checkout: string): string {
  return `${checkout}.sandbox`;
}
