// Enforces a policy with Landlock, which needs no namespace and no privilege. It can only allow or refuse: where
// bubblewrap would mount something else at a path, the path is closed. The names of files stay visible everywhere.
import { closeSync, existsSync, fstatSync, openSync, readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { LANDLOCK_COMMAND, ownCommand } from "../programs.ts";
import type { Mounts } from "./layout.ts";

/** A path, and the rights below it, as far as no rule for a longer path says otherwise. */
type Rule = [path: string, rights: number];

// From linux/landlock.h. The system calls have the same numbers on every processor.
const [CREATE_RULESET, ADD_RULE, RESTRICT_SELF] = [444, 445, 446];
const [EXECUTE, WRITE_FILE, READ_FILE, READ_DIR, TRUNCATE, CONNECT] = [0, 1, 2, 3, 14, 16].map((bit) => 1 << bit);
/** Making, removing and moving the entries of a folder. */
const CHANGE_ENTRIES = 0x3ff0;
const READ = EXECUTE | READ_FILE;
const WRITE = READ | WRITE_FILE | TRUNCATE | CHANGE_ENTRIES | CONNECT;
const SIGNALS_AND_ABSTRACT_SOCKETS = 3;

/** The version of Landlock from which each thing is possible. Before `moving`, no file could change its folder. */
export const LANDLOCK_SINCE = { moving: 2, truncating: 3, signals: 6, sockets: 9 };

const DEVICES = ["null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm"].map((name) =>
  `/dev/${name}`
);
const O_PATH = 0o10000000;
const PR_SET_NO_NEW_PRIVS = 38;
const CAPABILITY_VERSION_3 = 0x20080522;
const [SIGPIPE, SIGXFSZ] = [13, 25];

let version: number | undefined;

/** The kernel's version of Landlock; 0 if it has none, or this process may not use it. */
export function landlockVersion(): number {
  return version ??= process.platform === "linux" ? Math.max(0, Number(libc("syscall", CREATE_RULESET, 0, 0, 1))) : 0;
}

/** The command line that runs `command` with access to what `mounts` shows, and to nothing else. */
export function underLandlock(mounts: Mounts, command: string[]): string[] {
  const rules = mounts.ordered().flatMap(([at, mount]): Rule[] => {
    if (mount.is === "link") return [];
    if (mount.is !== "readOnly") return [[at, mount.is === "writable" ? WRITE : 0]];
    return [[at, !mount.shared ? READ : at.startsWith("/dev/") ? WRITE : READ | CONNECT]];
  });
  const devices = DEVICES.filter(existsSync).map((path): Rule => [path, WRITE]);
  return [...ownCommand(), LANDLOCK_COMMAND, JSON.stringify([...rules, ...devices]), ...command];
}

/** Restricts this process by the rules in its first argument, and replaces it with the command that follows them. */
export function enterLandlock([rules, ...command]: string[]): never {
  try {
    restrict(JSON.parse(rules) as Rule[]);
    // The runtime ignores these, and the command would inherit that.
    for (const signal of [SIGPIPE, SIGXFSZ]) libc("signal", signal, 0);
    const words = command.map((word) => Buffer.from(`${word}\0`));
    libc("execvp", words[0], new BigInt64Array([...words.map((word) => libc("strdup", word)), 0n]));
    throw new Error("it is missing, or not executable");
  } catch (error) {
    console.error(`sandbox: cannot run ${command[0]}: ${(error as Error).message}`);
    process.exit(1);
  }
}

function restrict(rules: Rule[]): void {
  const has = (what: keyof typeof LANDLOCK_SINCE): boolean => landlockVersion() >= LANDLOCK_SINCE[what];
  const handled = (WRITE | READ_DIR) & ~(has("truncating") ? 0 : TRUNCATE) & ~(has("sockets") ? 0 : CONNECT);
  const attributes = new BigUint64Array([handled, 0, has("signals") ? SIGNALS_AND_ABSTRACT_SOCKETS : 0].map(BigInt));
  const ruleset = must("syscall", CREATE_RULESET, attributes, attributes.byteLength, 0);
  const allow = (path: string, rights: number): void => {
    let file: number;
    try {
      file = openSync(path, O_PATH);
    } catch {
      return; // It has gone, or is out of the person's own reach.
    }
    const allowed = rights & handled & (fstatSync(file).isDirectory() ? ~0 : ~CHANGE_ENTRIES);
    must("syscall", ADD_RULE, ruleset, 1, new BigUint64Array([allowed, file].map(BigInt)), 0);
    closeSync(file);
  };
  allow("/", READ_DIR);
  for (const [path, rights] of rules) if (rights !== 0) grant(path, rights, rules, allow);
  must("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  // Root's capabilities would lead around the rules.
  must("capset", new Uint32Array([CAPABILITY_VERSION_3, 0]), new Uint32Array(6));
  must("syscall", RESTRICT_SELF, ruleset, 0);
}

/** A right on a folder holds for all that is in it. So a folder that holds an exception is granted entry by entry. */
function grant(path: string, rights: number, rules: Rule[], allow: (path: string, rights: number) => void): void {
  const inner = rules.filter(([at]) => at !== path && at.startsWith(join(path, "/")));
  const throughout = inner.reduce((left, [, theirs]) => left & theirs, rights);
  if (throughout !== 0) allow(path, throughout);
  if (throughout === rights) return;
  // The names that lead to an exception are known even in a folder that may not be listed.
  const names = new Set([...entriesOf(path), ...inner.map(([at]) => relative(path, at).split("/")[0])]);
  for (const entry of [...names].map((name) => join(path, name))) {
    if (!inner.some(([at]) => at === entry)) grant(entry, rights, inner, allow);
  }
}

/** The names in a folder, without links: what a link leads to has rules of its own. */
function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).filter((entry) => !entry.isSymbolicLink()).map(({ name }) =>
      name
    );
  } catch {
    return [];
  }
}

type Argument = number | ArrayBufferView;
type CFunction = (...args: (bigint | ArrayBufferView)[]) => bigint | number;
type Dlopen = (library: string, symbols: Record<string, object>) => { symbols: Record<string, CFunction> };

const opened = new Map<string, CFunction>();

/** Calls a function of the C library, through Deno's FFI or Bun's. musl answers to glibc's name too. */
function libc(name: string, ...args: Argument[]): bigint {
  const { Deno: deno } = globalThis as unknown as { Deno?: { dlopen: Dlopen } };
  const types = args.map((argument) => typeof argument === "number" ? "i64" : deno ? "buffer" : "ptr");
  const result = name === "strdup" ? "i64" : "i32";
  const key = [name, ...types].join();
  if (!opened.has(key)) {
    const { dlopen } = deno ?? process.getBuiltinModule("bun:ffi") as { dlopen: Dlopen };
    const signature = deno ? { parameters: types, result } : { args: types, returns: result };
    opened.set(key, dlopen("libc.so.6", { [name]: signature }).symbols[name]);
  }
  return BigInt(
    opened.get(key)!(...args.map((argument) => typeof argument === "number" ? BigInt(argument) : argument)),
  );
}

function must(name: string, ...args: Argument[]): number {
  const result = Number(libc(name, ...args));
  if (result < 0) throw new Error(`Landlock could not be set up: ${name}(${args[0]}) failed`);
  return result;
}
