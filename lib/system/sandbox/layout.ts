// A policy as a file system: what stands at each path. Bubblewrap mounts it, and Landlock takes its rules from it.
import {
  closeSync,
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  openSync,
  readlinkSync,
  readSync,
  realpathSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { namesIn, statOf, textOf } from "../files.ts";
import { findProgram, ownFiles } from "../programs.ts";
import type { SandboxPolicy, Setting, StandIn, Variables } from "./policy.ts";

/** What stands at one path in the sandbox. */
export type Mount =
  /** A file or folder of the machine. Without `from`, it is the one at the same path. */
  | { is: "readOnly" | "writable"; from?: string; shared?: boolean }
  /** An empty folder in memory. Only a "closed" one cannot be written. A "hidden" one may cover a file instead. */
  | { is: "private" | "hidden" | "closed" }
  /** The home folder: as it is, but with writes kept apart; or an empty one that the process may fill. */
  | { is: "layer" | "emptyHome" }
  | { is: "link"; to: string };

/** One start of a program in the sandbox. */
export interface Launch {
  policy: SandboxPolicy;
  /** The checkout's `sandboxFolder`. */
  own: string;
  /** Further folders that it may write, which may be in the policy's `state`. */
  writable: string[];
  /** Its whole environment. */
  env: Variables;
}

/** Where programs keep temporary files, and the sockets through which they take orders. */
const PRIVATE_FOLDERS = ["/dev", "/tmp", "/var/tmp", "/run", "/var/run"];
const PRIVATE_VARIABLES = ["TMPDIR", "XDG_RUNTIME_DIR"];
/** The sockets at which the C library looks up hosts and users. */
const NAME_SERVICES = [
  "/run/systemd/resolve",
  "/run/systemd/userdb",
  "/run/nscd",
  "/run/avahi-daemon",
  "/var/lib/sss/pipes",
];

/** The file system of one launch, with the home folder treated as given. */
export function layOut({ policy, own, writable, env }: Launch, home: "layer" | "emptyHome" | "readOnly"): Mounts {
  const mounts = new Mounts([["/", { is: "readOnly" }]]);
  const temporary = [...PRIVATE_FOLDERS, ...PRIVATE_VARIABLES.map((name) => env[name] ?? process.env[name] ?? "")];
  for (const path of temporary.filter(isBelowRoot)) mounts.cover(path, { is: "private" });
  if (isBelowRoot(homedir())) mounts.reveal(homedir(), { is: home });
  mounts.cover(policy.state, { is: "closed" });

  const state = realpathSync(policy.state);
  const allowed = (path: string): boolean => existsSync(path) && !isWithin(realpathSync(path), state);
  const services = policy.network ? [] : NAME_SERVICES.map((path) => ({ path, writable: false }));
  for (const { path, writable } of [...services, ...policy.shared].filter(({ path }) => allowed(path))) {
    mounts.reveal(path, { is: writable ? "writable" : "readOnly", shared: true });
  }
  for (const path of realPaths(policy.hidden)) {
    if (mounts.shows(path) && !mounts.has(path) && !isWithin(homedir(), path)) mounts.set(path, { is: "hidden" });
  }

  // Some systems keep their programs under /run. Those in an empty home folder are the person's to share.
  const searched = (env.PATH ?? "").split(delimiter).filter(isBelowRoot)
    .filter((path) => !mounts.has(realpathSync(path)) && mounts.around(realpathSync(path)).mount.is === "private");
  const installed = searched.flatMap((folder) => [folder, ...besideBin(folder)]);
  const needed = [...installed, "/etc/resolv.conf", ...pathsNeededBy(policy.program, env.PATH), ...ownFiles()];
  for (const path of [...policy.visible, ...needed].filter(allowed)) mounts.show(path);

  for (const path of realPaths(policy.readOnly)) {
    const { at, mount: { is } } = mounts.around(path);
    const isCovered = is === "readOnly" || (at === path && is !== "writable");
    if (is === "writable" || (!isCovered && policy.level !== "strict")) mounts.set(path, { is: "readOnly" });
  }
  for (const [index, [path, text]] of Object.entries(policy.masked).entries()) {
    const mount = mounts.get(path);
    if (!mounts.shows(path) || (mount && "shared" in mount)) continue;
    const from = join(launchFiles(own), String(index));
    mkdirSync(dirname(from), { recursive: true });
    writeFileSync(from, text);
    // Installers add lines to start-up files, and fail if they cannot.
    mounts.set(path, { is: mounts.around(path).mount.is === "layer" ? "writable" : "readOnly", from });
  }
  for (const setting of policy.settings) protect(mounts, setting);
  for (const path of policy.replaced.filter(existsSync)) {
    const from = join(own, "replaced", basename(path));
    mkdirSync(from, { recursive: true, mode: 0o700 });
    mounts.reveal(path, { is: "writable", from });
  }
  for (const path of policy.copied.filter(existsSync)) {
    const from = join(launchFiles(own), basename(path));
    cpSync(realpathSync(path), from, { recursive: true, verbatimSymlinks: true });
    mounts.reveal(path, { is: "writable", from });
  }
  for (const path of [policy.checkout, ...writable]) mounts.reveal(path, { is: "writable" });
  return mounts;
}

/** Covers the machine's sockets that are not shared. A read-only mount does not stop a process from connecting. */
export function coverSockets(mounts: Mounts): void {
  for (const path of realPaths([...new Set(textOf("/proc/net/unix")?.match(/(?<= )\/.*$/gm))])) {
    const { mount } = mounts.around(path);
    if (mount.is === "readOnly" && !mount.shared && statOf(path)?.isSocket()) mounts.set(path, { is: "hidden" });
  }
}

function protect(mounts: Mounts, { path, blank }: Setting): void {
  if (!existsSync(dirname(path))) return;
  if (blank !== null && !statOf(path)) {
    if (blank === "folder") mkdirSync(path, { recursive: true, mode: 0o700 });
    else writeFileSync(path, blank.file, { flag: "a", mode: 0o600 });
  }
  // The person may have shared this very path.
  if (existsSync(path) && !mounts.has(realpathSync(path))) mounts.reveal(path, { is: "readOnly" });
}

/** Where a launch's copied and masked files are. They may hold a key, so they go when it has ended. */
export function launchFiles(own: string): string {
  return join(own, "copies");
}

function isBelowRoot(path: string): boolean {
  return isAbsolute(path) && existsSync(path) && realpathSync(path) !== "/";
}

/** Where those of the paths that exist really are, with the outer ones first. */
function realPaths(paths: string[]): string[] {
  return paths.filter(existsSync).map((path) => realpathSync(path)).sort((a, b) => a.length - b.length);
}

/** Whether `path` is `folder` or lies in it. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || folder === "/" || path.startsWith(`${folder}/`);
}

/** A sandbox's file system, as mounts by their paths. No path in it leads through a link. */
export class Mounts extends Map<string, Mount> {
  /** The innermost mount that holds `path`, and where that is. */
  around(path: string): { at: string; mount: Mount } {
    let at = path;
    while (!this.has(at)) at = dirname(at);
    return { at, mount: this.get(at)! };
  }

  /** Whether what the machine has at `path` can be read there in the sandbox. */
  shows(path: string): boolean {
    const { mount } = this.around(path);
    return mount.is === "layer" || ((mount.is === "readOnly" || mount.is === "writable") && mount.from === undefined);
  }

  /** Puts a mount where `path` really is, if it exists. */
  cover(path: string, mount: Mount): void {
    if (existsSync(path)) this.set(realpathSync(path), mount);
  }

  /** Like `cover`, and `path` leads there through the same links as on the machine. */
  reveal(path: string, mount: Mount): void {
    if (!existsSync(path)) return;
    const real = realpathSync(path);
    if (real !== path) this.#keepLinks(path);
    this.set(real, mount);
  }

  /** Makes a path that exists readable. What is visible already stays as it is. */
  show(path: string): void {
    const real = realpathSync(path);
    if (real !== path) this.#keepLinks(path);
    if (!this.shows(real)) this.set(real, { is: "readOnly" });
  }

  /** Each mount with the outer ones first, which is the order in which they must be made. */
  ordered(): [string, Mount][] {
    // A link inside a folder that was revealed later is there already.
    return [...this].filter(([at, { is }]) => is !== "link" || !this.shows(dirname(at)))
      .sort(([a], [b]) => a.length - b.length);
  }

  #keepLinks(path: string): void {
    let folder = "/";
    for (const name of path.split("/")) {
      const at = join(folder, name);
      if (lstatSync(at).isSymbolicLink()) {
        const to = readlinkSync(at);
        if (!this.shows(at)) this.set(at, { is: "link", to });
        this.#keepLinks(isAbsolute(to) ? to : `${folder}/${to}`);
      }
      folder = realpathSync(at);
    }
  }
}

/** Each mount takes time to make, and bubblewrap accepts 9,000 arguments. */
const MOST_KEPT = 300;
const MOST_ENTRIES = 2500;

/**
 * Shows the checkout's files at the other checkout's path, as links, so that whatever names that path loads the run's
 * code. What only the other checkout has stays there, read-only, and so does a file that the command names. A folder
 * with too many such things is left as it is.
 */
export function addStandIn(mounts: Mounts, checkout: string, standIn: StandIn, command: string[]): void {
  if (!existsSync(standIn.folder)) return;
  const folder = realpathSync(standIn.folder);
  if (existsSync(homedir()) && isWithin(realpathSync(homedir()), folder)) return;
  const named = filesAmong([...command, ...command.flatMap((word) => word.split(/[\s"';&|()<>=]+/))]);
  const kept = new Set(
    [
      join(folder, ".git"),
      ...standIn.untracked.filter((path) => stays(join(folder, path), join(checkout, path)))
        .map((path) => join(folder, path)),
      ...named.map((file) => join(realpathSync(dirname(file)), basename(file))),
    ].filter((path) => isWithin(path, folder) && mounts.shows(path)),
  );
  if (kept.size > MOST_KEPT) return;

  // A folder that holds anything but the checkout's files cannot be a link.
  const taken = [...kept, ...mounts.keys()].filter((path) => path !== folder && isWithin(path, folder));
  const mixed = new Set([folder]);
  for (const path of taken) for (let at = dirname(path); !mixed.has(at); at = dirname(at)) mixed.add(at);

  const added = new Map<string, Mount>();
  const fill = (at: string): void => {
    const ours = join(checkout, relative(folder, at));
    const names = statOf(ours)?.isDirectory() ? namesIn(ours) : [];
    const inner = [...mixed, ...kept].filter((path) => dirname(path) === at);
    for (const path of new Set([...names.map((name) => join(at, name)), ...inner])) {
      if (mounts.has(path)) continue;
      if (kept.has(path)) added.set(path, asItIs(path));
      else if (mixed.has(path)) fill(path);
      else if (basename(path) !== ".git") added.set(path, { is: "link", to: join(ours, basename(path)) });
    }
  };
  fill(folder);
  if (added.size > MOST_ENTRIES) return;
  mounts.set(folder, { is: "closed" });
  for (const [path, mount] of added) mounts.set(path, mount);
}

/** Whether an untracked path of the other checkout is kept, rather than the run's own of the same name. */
function stays(theirs: string, ours: string): boolean {
  if (basename(theirs) === "__pycache__") return false;
  // Set-up may have made a link to this very path.
  if (statOf(ours)?.isSymbolicLink() ?? true) return true;
  const holdsPrograms = (process.env.PATH ?? "").split(delimiter)
    .some((entry) => isWithin(entry, theirs));
  return holdsPrograms || basename(theirs) === "node_modules" || existsSync(join(theirs, "pyvenv.cfg"));
}

function asItIs(path: string): Mount {
  return statOf(path)?.isSymbolicLink() ? { is: "link", to: readlinkSync(path) } : { is: "readOnly" };
}

/** What an installation keeps beside its `bin`: Node's global packages, Python's library, a virtual environment. */
const BESIDE_BIN = ["lib", "lib64", "libexec", "pyvenv.cfg"];
const MOST_INTERPRETERS = 4;

/** The words that are the full path of a file. */
function filesAmong(words: string[]): string[] {
  return words.filter((word) => isAbsolute(word) && existsSync(word) && statSync(word).isFile());
}

/**
 * The paths that a command line needs in order to start: its program and the files that it names, each with the
 * package that it is part of, and the interpreter of a script. A shim that starts another program is not followed.
 */
function pathsNeededBy([name, ...args]: string[], searchPath: string | undefined): string[] {
  const files = filesAmong(args);
  let program = name === undefined ? null : findProgram(name, searchPath);
  for (let depth = 0; program !== null && depth <= MOST_INTERPRETERS; depth++) {
    files.push(program);
    const interpreter = interpreterOf(program);
    if (interpreter.length > 1) files.push(interpreter[0]);
    program = interpreter.length > 0 ? findProgram(interpreter[interpreter.length - 1], searchPath) : null;
  }
  return [...files.flatMap(namesOf).flatMap(installationOf), ...files];
}

/** The program in a script's first line, followed, if that is `env`, by the one that it runs. */
function interpreterOf(script: string): string[] {
  const start = Buffer.alloc(256);
  try {
    const file = openSync(script, "r");
    readSync(file, start);
    closeSync(file);
  } catch {
    return []; // A program may be executable without being readable.
  }
  const [first, ...rest] = /^#!\s*([^\n\0]+)/.exec(start.toString())?.[1].trim().split(/\s+/) ?? [];
  if (first === undefined) return [];
  return basename(first) === "env" ? [first, ...rest.filter((word) => !/^-|=/.test(word)).slice(0, 1)] : [first];
}

/** A file's path, and each one that it is a link to. */
function namesOf(file: string): string[] {
  const path = join(realpathSync(dirname(file)), basename(file));
  return lstatSync(path).isSymbolicLink() ? [path, ...namesOf(resolve(dirname(path), readlinkSync(path)))] : [path];
}

function installationOf(file: string): string[] {
  const packages = /^.*?\/node_modules(?=\/)/.exec(file);
  if (packages) return [packages[0]];
  return besideBin(dirname(file));
}

function besideBin(folder: string): string[] {
  return basename(folder) === "bin" ? BESIDE_BIN.map((name) => join(dirname(folder), name)) : [];
}
