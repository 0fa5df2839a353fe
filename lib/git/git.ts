import { type ChildProcessByStdio, spawn, spawnSync } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { errorCode, EXIT, GatehouseError, UsageError } from "../errors.ts";
import { inheritedEnvironment } from "../system/environment.ts";
import { namesAsBytes, namesAsText } from "../system/files.ts";

/** Where a git command runs. With `gitDir`, git discovers nothing from files that an agent could have changed. */
export interface GitPlace {
  cwd: string;
  gitDir?: string;
  /** Whether `cwd` is the work tree of `gitDir`. */
  workTree?: boolean;
  /** An index file other than the git directory's own. */
  index?: string;
  /** `key=value` settings. */
  config?: string[];
  /** From `driverSettings`. Every place whose files an agent may have written needs them. */
  drivers?: string[];
}

/** How a git command ended. File names that are not UTF-8 survive in `stdout`, and can be given back as input. */
export interface GitResult {
  ok: boolean;
  stdout: string;
  stderr: string;
}

/** What a call may add. */
export interface GitOptions {
  input?: string | Buffer;
  env?: Record<string, string>;
}

/** Ctrl-C or a shutdown signals the whole process group, and git's end may be seen before Gatehouse's own signal. */
class GitStopped extends GatehouseError {
  override readonly exitCode: number = EXIT.interrupted;
}

/** Settings under which git starts no repacking of its own, and has put objects and refs on disk when it exits. */
export const CAREFUL = [
  "gc.auto=0",
  "maintenance.auto=false",
  // The default on macOS, "writeout-only", leaves the data in the drive's cache.
  "core.fsyncMethod=fsync",
  "core.fsync=loose-object,reference",
];

const NO_HOOKS = ["core.hooksPath=/dev/null", "core.fsmonitor=false"];

/** Gatehouse's own git work runs none of the person's hooks or daemons. */
const OWN_CONFIG = [
  ...NO_HOOKS,
  "core.splitIndex=false",
  "core.sparseCheckout=false",
  "core.ignoreStat=false",
  "core.safecrlf=false",
  "core.quotePath=false",
  "core.packedRefsTimeout=10000",
  "submodule.recurse=false",
];

/** The hook events that Gatehouse's own git commands can fire. */
const OWN_EVENTS = [
  "post-index-change",
  "reference-transaction",
  "post-checkout",
  "post-rewrite",
  "pre-commit",
  "prepare-commit-msg",
  "commit-msg",
  "post-commit",
];

/** The oldest git that has every option used here. */
export const MINIMUM_GIT = "2.31";

type Child = ChildProcessByStdio<Writable | null, Readable, Readable>;

/** The names of the configured hooks, for each repository or checkout. */
const hookNames = new Map<string, string[]>();
let baseEnvironment: Record<string, string> | undefined;

/** The `-c` arguments for `key=value` settings. */
export function configArguments(settings: string[]): string[] {
  return settings.flatMap((setting) => ["-c", setting]);
}

/** The settings under which git runs no hook in `place`. */
export function withoutHooks(place: GitPlace): string[] {
  return [...NO_HOOKS, ...hooksOff(place)];
}

/** Runs git with the person's own settings and nothing else, to learn what they are. */
export function askGit(cwd: string, args: string[]): Promise<GitResult> {
  return collect(start(cwd, args, {}), cwd);
}

/** Runs git for Gatehouse's own work, and reports how it ended. */
export function tryGit(place: GitPlace, args: string[], options: GitOptions = {}): Promise<GitResult> {
  return collect(startOwn(place, args, options), place.cwd);
}

/** Runs git for Gatehouse's own work and returns its output without the last newline; throws if it fails. */
export async function git(place: GitPlace, args: string[], options?: GitOptions): Promise<string> {
  const { ok, stdout, stderr } = await tryGit(place, args, options);
  if (!ok) throw failed(place, args, stderr);
  return stdout.replace(/\n$/, "");
}

/** The output of git as it comes, however long it is. git is ended if the reader stops early. */
export async function* streamGit(place: GitPlace, args: string[], options: GitOptions = {}): AsyncGenerator<Buffer> {
  const child = startOwn(place, args, options);
  const ended = ending(child, place.cwd);
  ended.catch(() => {});
  try {
    yield* child.stdout;
    const { ok, stderr } = await ended;
    if (!ok) throw failed(place, args, stderr);
  } finally {
    child.kill();
  }
}

/** All the output of git, as bytes: for the content of files. */
export async function gitBytes(place: GitPlace, args: string[], options?: GitOptions): Promise<Buffer> {
  return Buffer.concat(await Array.fromAsync(streamGit(place, args, options)));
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

/** Paths as the input of a command that was given `-z`. */
export function pathList(paths: string[]): GitOptions {
  return { input: paths.map((path) => path + "\0").join("") };
}

/** The version of the git on PATH, such as "2.39.5"; null if there is none. */
export function gitVersion(): Promise<string | null> {
  return askGit("/", ["--version"]).then(({ stdout }) => /\d+\.\d+(\.\d+)?/.exec(stdout)?.[0] ?? null, () => null);
}

/** Whether `version` is `least` or later. */
export function isAtLeast(version: string, least: string): boolean {
  return version.localeCompare(least, "en", { numeric: true }) >= 0;
}

/** Throws `UsageError` if git is too old, and adapts to one that predates `core.fsync`. Call it before git writes. */
export async function requireGit(): Promise<void> {
  const version = await gitVersion();
  if (version === null || isAtLeast(version, "2.36")) return;
  if (!isAtLeast(version, MINIMUM_GIT)) {
    throw new UsageError(`git ${version} is too old. Install git ${MINIMUM_GIT} or later.`);
  }
  // Later versions print a warning for this setting.
  CAREFUL.splice(-1, 1, "core.fsyncObjectFiles=true");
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

function startOwn(place: GitPlace, args: string[], { input, env }: GitOptions): Child {
  return start(place.cwd, [
    ...configArguments([...OWN_CONFIG, ...hooksOff(place), ...CAREFUL, ...place.drivers ?? [], ...place.config ?? []]),
    ...(place.gitDir ? [`--git-dir=${place.gitDir}`] : []),
    ...(place.workTree ? [`--work-tree=${place.cwd}`] : []),
    ...args,
  ], { input, env: { ...(place.index ? { GIT_INDEX_FILE: place.index } : {}), ...env } });
}

/**
 * Settings that turn off the hooks declared in git's configuration, which `core.hooksPath` does not reach. git 2.54 can
 * turn them off only by name. Later versions can by event, which also covers submodules and hooks that are added later.
 */
function hooksOff({ cwd, gitDir }: GitPlace): string[] {
  let names = hookNames.get(gitDir ?? cwd);
  if (names === undefined) {
    const where = ["-C", cwd, ...gitDir ? [`--git-dir=${gitDir}`] : []];
    const list = ["config", "-z", "--name-only", "--get-regexp", "^hook\\..*\\.command$"];
    const { stdout } = spawnSync("git", [...where, ...list], { env: environment(), encoding: "utf8" });
    names = entries(stdout ?? "").map((key) => key.slice("hook.".length, -".command".length));
    hookNames.set(gitDir ?? cwd, names);
  }
  return [...OWN_EVENTS, ...names].map((name) => `hook.${name}.enabled=false`);
}

function start(cwd: string, args: string[], { input, env }: GitOptions): Child {
  const child = spawn("git", ["-C", cwd, ...args], {
    env: { ...environment(), ...env },
    stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe"],
  }) as Child;
  child.stdin?.on("error", () => {}).end(typeof input === "string" ? namesAsBytes(input) : input);
  return child;
}

async function collect(child: Child, cwd: string): Promise<GitResult> {
  const chunks: Buffer[] = [];
  child.stdout?.on("data", (chunk: Buffer) => chunks.push(chunk));
  return { ...await ending(child, cwd), stdout: namesAsText(Buffer.concat(chunks)) };
}

function ending(child: Child, cwd: string): Promise<Omit<GitResult, "stdout">> {
  let stderr = "";
  child.stderr?.on("data", (chunk: Buffer) => stderr = (stderr + chunk.toString()).slice(-100_000));
  return new Promise((resolve, reject) => {
    child.on(
      "error",
      (error) =>
        reject(
          errorCode(error) === "ENOENT" ? new UsageError("git is not on PATH. Install git and try again.") : error,
        ),
    );
    child.on("close", (code, signal) => {
      if (signal === null) return resolve({ ok: code === 0, stderr });
      const Stopped = ["SIGINT", "SIGTERM", "SIGHUP"].includes(signal) ? GitStopped : GatehouseError;
      reject(new Stopped(`git was ended by ${signal} in ${cwd}.`));
    });
  });
}

function failed({ cwd }: GitPlace, [command]: string[], stderr: string): GatehouseError {
  const remedy = /No space left|Out of diskspace/i.test(stderr)
    ? "\nThe disk is full. Free some space and try again."
    : "";
  return new GatehouseError(`git ${command} failed in ${cwd}: ${stderr.trim()}${remedy}`);
}
