import { spawn, spawnSync } from "node:child_process";
import { errorCode, EXIT, GatehouseError, UsageError } from "../errors.ts";
import { inheritedEnvironment } from "../system/environment.ts";

/** Where a git command runs. With `gitDir`, git discovers nothing from files that an agent could have changed. */
export interface Place {
  cwd: string;
  gitDir?: string;
  /** Whether `cwd` is the work tree of `gitDir`. */
  workTree?: boolean;
  /** An index file other than the git directory's own. */
  index?: string;
  /** `key=value` settings. */
  config?: string[];
}

/** How a git command ended. */
export interface GitResult {
  ok: boolean;
  stdout: string;
  stderr: string;
}

/** What a call may add. */
export interface GitOptions {
  input?: string;
  env?: Record<string, string>;
}

/** Ctrl-C or a shutdown signals the whole process group, and git's end is seen before Gatehouse's own signal. */
class GitStopped extends GatehouseError {
  override readonly exitCode: number = EXIT.interrupted;
}

/** Settings under which a git command starts no repacking of its own. */
export const NO_UPKEEP = ["gc.auto=0", "maintenance.auto=false"];

/** Gatehouse's own git work runs none of the person's hooks or daemons, and is on disk before the state refers to it. */
const OWN_CONFIG = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "core.splitIndex=false",
  "core.sparseCheckout=false",
  "core.ignoreStat=false",
  "core.safecrlf=false",
  "core.quotePath=false",
  "core.fsync=loose-object,reference",
  "core.packedRefsTimeout=10000",
  "submodule.recurse=false",
  ...NO_UPKEEP,
];

let baseEnvironment: Record<string, string> | undefined;

/** The `-c` arguments for `key=value` settings. */
export function configArguments(settings: string[]): string[] {
  return settings.flatMap((setting) => ["-c", setting]);
}

/** Runs git with the person's own settings and nothing else, to learn what they are. */
export function askGit(cwd: string, args: string[]): GitResult {
  return spawnGit(cwd, args, {});
}

/** Runs git for Gatehouse's own work, and reports how it ended. */
export function tryGit(place: Place, args: string[], { input, env }: GitOptions = {}): GitResult {
  return spawnGit(place.cwd, [
    ...configArguments([...OWN_CONFIG, ...place.config ?? []]),
    ...(place.gitDir ? [`--git-dir=${place.gitDir}`] : []),
    ...(place.workTree ? [`--work-tree=${place.cwd}`] : []),
    ...args,
  ], { input, env: { ...(place.index ? { GIT_INDEX_FILE: place.index } : {}), ...env } });
}

/** Runs git for Gatehouse's own work and returns its output without the last newline; throws if it fails. */
export function git(place: Place, args: string[], options?: GitOptions): string {
  const result = tryGit(place, args, options);
  if (!result.ok) throw new GatehouseError(`git ${args[0]} failed in ${place.cwd}: ${result.stderr.trim()}`);
  return result.stdout.replace(/\n$/, "");
}

/**
 * Runs git in the person's checkout, with their settings and hooks. It gets a session of its own and is never signalled,
 * so that neither Ctrl-C nor the engine's death leaves their files half updated. After `timeoutMs` it is left to itself.
 */
export function waitForGit(cwd: string, args: string[], timeoutMs: number): Promise<GitResult> {
  const child = spawn("git", args, { cwd, env: environment(), detached: true, stdio: ["ignore", "ignore", "pipe"] });
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => stderr = (stderr + text).slice(-10_000));
  return new Promise((resolve, reject) => {
    const end = (ok: boolean): void => {
      clearTimeout(timer);
      child.stderr.destroy();
      child.unref();
      resolve({ ok, stdout: "", stderr });
    };
    const timer = setTimeout(() => end(false), Math.min(timeoutMs, 2 ** 31 - 1));
    child.on("error", reject);
    // A hook's background job may hold the pipe open, so success does not wait for it to close.
    child.on("exit", (code) => code === 0 && end(true));
    child.on("close", (code) => end(code === 0));
  });
}

/** The entries of output that was asked for with `-z`. */
export function entries(output: string): string[] {
  return output.split("\0").filter((entry) => entry !== "");
}

function environment(): Record<string, string> {
  return baseEnvironment ??= {
    ...inheritedEnvironment(),
    GIT_TERMINAL_PROMPT: "0",
    GIT_OPTIONAL_LOCKS: "0",
    GIT_LITERAL_PATHSPECS: "0",
    LC_ALL: "C",
  };
}

function spawnGit(cwd: string, args: string[], { input, env }: GitOptions): GitResult {
  const result = spawnSync("git", ["-C", cwd, ...args], {
    env: { ...environment(), ...env },
    input,
    stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe"],
    encoding: "utf8",
    maxBuffer: 1 << 29,
  });
  if (errorCode(result.error) === "ENOENT") throw new UsageError("git is not on PATH. Install git and try again.");
  if (result.error && errorCode(result.error) !== "EPIPE") throw result.error;
  if (result.signal) {
    const message = `git was ended by ${result.signal} in ${cwd}.`;
    throw ["SIGINT", "SIGTERM", "SIGHUP"].includes(result.signal)
      ? new GitStopped(message)
      : new GatehouseError(message);
  }
  return { ok: result.status === 0, stdout: result.stdout, stderr: result.stderr };
}
