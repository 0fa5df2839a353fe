import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";

/** The folder that holds every run, with links resolved. It may not exist yet. */
export function gatehouseHome(): string {
  const { GATEHOUSE_HOME, XDG_STATE_HOME } = process.env;
  const state = XDG_STATE_HOME && isAbsolute(XDG_STATE_HOME) ? XDG_STATE_HOME : join(homedir(), ".local/state");
  return withoutLinks(resolve(GATEHOUSE_HOME || join(state, "gatehouse")));
}

/** The folder of one repository's runs. Its worktrees share it, since they share `gitDir`. */
export function runsFolder(gitDir: string): string {
  return join(gatehouseHome(), "runs", repositoryKey(gitDir));
}

/** The lock that runs hold while they change what a repository's worktrees share. */
export function repositoryLockFolder(gitDir: string): string {
  return join(gatehouseHome(), "locks", "repository-" + repositoryKey(gitDir));
}

/** A readable name, made unique by the path's 64-bit FNV-1a hash. Stored runs are found by it, so it must not change. */
function repositoryKey(gitDir: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const character of gitDir) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(character.codePointAt(0) ?? 0)) * 0x100000001b3n);
  }
  const name = basename(basename(gitDir) === ".git" ? dirname(gitDir) : gitDir);
  return `${name.replace(/[^\w-]+/g, "_").slice(0, 40)}-${hash.toString(36)}`;
}

function withoutLinks(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(withoutLinks(dirname(path)), basename(path));
}
