// Enforces a policy with bubblewrap: namespaces, and a mount for each entry of the layout.
import { spawnSync } from "node:child_process";
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readlinkSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative } from "node:path";
import { clearPath, remove, statOf, textOf } from "../files.ts";
import { findProgram, ownCommand, RELAY_COMMAND } from "../programs.ts";
import { addStandIn, coverSockets, type Launch, launchFiles, layOut, type Mount, type Mounts } from "./layout.ts";
import type { SandboxProxy } from "./proxy.ts";

/** Why something cannot be used, and what to do about it, in one or more lines. */
export interface SandboxProblem {
  fact: string;
  fix: string;
}

/** What mounts the home folder's layer. */
type OverlayMount = "unshare" | "bubblewrap";

/** What every sandbox has: its own processes, no privileges, and an end when Gatehouse ends. */
const ISOLATION = [
  "--unshare-user",
  "--unshare-pid",
  "--unshare-ipc",
  "--proc",
  "/proc",
  "--cap-drop",
  "ALL",
  "--die-with-parent",
];
const MACHINE = ["--ro-bind", "/", "/", "--dev", "/dev"];
const DO_NOTHING = ["/bin/sh", "-c", ":"];

const APPARMOR_SWITCH = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
const APPARMOR_FIX = [
  "AppArmor restricts user namespaces here, as it does by default on Ubuntu 24.04. Load its profile for bubblewrap:",
  "  sudo apt install apparmor-profiles",
  "  sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/",
  "  sudo apparmor_parser --replace /etc/apparmor.d/bwrap-userns-restrict",
].join("\n");

// The options name links and folders in "$1", since a path may hold commas and colons. Without `volatile`, each
// unmount would wait for the whole disk to be written.
const MOUNT_LAYER =
  `(cd "$1" && exec "$2" -t overlay -o userxattr,volatile,lowerdir=lower,upperdir=upper,workdir=work \\
  overlay merged) || exit 1; shift 2; exec "$@"`;

const problems = new Map<boolean, SandboxProblem | null>();
const overlays = new Map<number, OverlayMount | null>();

/** Why bubblewrap cannot be used here, `offline` or with the network; null if it can. It is tried only once. */
export function bubblewrapProblem(offline: boolean = false): SandboxProblem | null {
  if (!problems.has(offline)) problems.set(offline, tryBubblewrap(offline));
  return problems.get(offline) ?? null;
}

function tryBubblewrap(offline: boolean): SandboxProblem | null {
  if (process.platform !== "linux") return { fact: "bubblewrap exists only on Linux", fix: "Use a Linux machine." };
  if (!findProgram("bwrap")) {
    return { fact: "bubblewrap (bwrap) is not on PATH", fix: "Install the bubblewrap package." };
  }
  const reason = failureOf(["bwrap", ...MACHINE, ...ISOLATION, ...offline ? ["--unshare-net"] : [], ...DO_NOTHING]);
  return reason === null ? null : {
    fact: `bubblewrap cannot start here: ${reason}`,
    fix: textOf(APPARMOR_SWITCH)?.trim() === "1"
      ? APPARMOR_FIX
      : "Allow unprivileged user namespaces. In a container, its seccomp and AppArmor profiles must allow them too.",
  };
}

/**
 * How the home folder can be given a layer that is kept in `folder`; null if it cannot. That depends on the kernel, on
 * both file systems, and on there being no mount below the home folder, so each way is tried, once for a file system.
 */
export function overlayIn(folder: string): OverlayMount | null {
  const { dev } = statSync(folder);
  if (!overlays.has(dev)) overlays.set(dev, existsSync(homedir()) ? tryOverlays(folder) : null);
  return overlays.get(dev) ?? null;
}

function tryOverlays(folder: string): OverlayMount | null {
  const own = join(folder, `.overlay-${process.pid}`);
  try {
    return (["unshare", "bubblewrap"] as const).find((overlay) => {
      tidyUp(own);
      const mount = layerArguments(realpathSync(homedir()), own, overlay);
      return failureOf([...starter(own, overlay), ...MACHINE, ...mount, ...ISOLATION, ...DO_NOTHING]) === null;
    }) ?? null;
  } catch {
    return null; // The folder cannot be written, which whoever needs it will report.
  } finally {
    remove(own);
  }
}

function failureOf([program, ...args]: string[]): string | null {
  const { error, status, stderr } = spawnSync(program, args, { encoding: "utf8", timeout: 30_000 });
  return status === 0 ? null : stderr?.trim() || error?.message || "it gave no reason";
}

/** The command line that runs `command` under bubblewrap. With a `proxy`, that is its only way to the network. */
export function underBubblewrap(
  launch: Launch,
  command: string[],
  overlay: OverlayMount | null,
  proxy: SandboxProxy | null,
): string[] {
  const { policy, own } = launch;
  tidyUp(own);
  const inside = proxy ? [...ownCommand(), RELAY_COMMAND, JSON.stringify(proxy.plan), ...command] : command;
  const mounts = layOut(launch, policy.level === "strict" ? "emptyHome" : overlay ? "layer" : "readOnly");
  coverSockets(mounts);
  if (policy.standIn) addStandIn(mounts, policy.checkout, policy.standIn, inside);
  if (proxy) mounts.set(proxy.folder, { is: "readOnly", shared: true });
  if (proxy?.hostsFile) mounts.cover("/etc/hosts", { is: "readOnly", from: proxy.hostsFile });
  const ordered = prepareHome(mounts, launch);
  return [
    ...starter(own, overlay),
    ...ordered.flatMap(([at, mount]) => mountArguments(at, mount, own, overlay)),
    ...ordered.flatMap(([at, { is }]) => is === "closed" ? ["--remount-ro", at] : []),
    ...ISOLATION,
    ...proxy ? ["--unshare-net"] : [],
    "--",
    ...inside,
  ];
}

/** Removes what one launch needed beside the layer. A volatile mount leaves a mark in `work` that stops the next one. */
export function tidyUp(own: string): void {
  for (const path of [join(own, "work"), join(own, "lower"), launchFiles(own)]) remove(path);
}

/** Readies the layer's folders, and returns the start of the command line, to which bubblewrap's options are added. */
function starter(own: string, overlay: OverlayMount | null): string[] {
  // An agent may have a PATH of its own.
  const located = (name: string): string => findProgram(name) ?? name;
  if (overlay === null) return [located("bwrap")];
  for (const name of ["upper", "work", "merged"]) mkdirSync(join(own, name), { recursive: true, mode: 0o700 });
  if (overlay === "bubblewrap") return [located("bwrap")];
  symlinkSync(homedir(), join(own, "lower"));
  const mounting = [located("unshare"), "-Urm", "/bin/sh", "-c", MOUNT_LAYER, "sandbox", own, located("mount")];
  // `unshare` has made the person root.
  return [...mounting, located("bwrap"), "--uid", String(process.getuid?.()), "--gid", String(process.getgid?.())];
}

function layerArguments(home: string, own: string, overlay: OverlayMount | null): string[] {
  return overlay === "unshare"
    ? ["--bind", join(own, "merged"), home]
    : ["--overlay-src", home, "--overlay", join(own, "upper"), join(own, "work"), home];
}

function mountArguments(at: string, mount: Mount, own: string, overlay: OverlayMount | null): string[] {
  switch (mount.is) {
    case "link":
      return ["--symlink", mount.to, at];
    case "layer":
      return layerArguments(at, own, overlay);
    case "emptyHome":
      return ["--bind", join(own, "home"), at];
    case "hidden":
      if (statOf(at)?.isDirectory()) return ["--tmpfs", at];
      // Programs stop at a file of settings that they may not read, and /dev/null would be one here.
      writeFileSync(join(own, "empty"), "");
      return ["--ro-bind", join(own, "empty"), at];
    case "private":
    case "closed":
      return at === "/dev" ? ["--dev", at] : ["--tmpfs", at];
    default:
      // Devices work only through a mount that allows them.
      if (/^\/dev\/(?!shm\b)/.test(at)) return ["--dev-bind", mount.from ?? at, at];
      return [mount.is === "readOnly" ? "--ro-bind-try" : "--bind", mount.from ?? at, at];
  }
}

/**
 * Readies the checkout's own home folder or layer, and returns the mounts that are left for bubblewrap to make. An
 * earlier process could write there, and a link that it left must not lead a mount point elsewhere.
 */
function prepareHome(mounts: Mounts, { own, policy }: Launch): [string, Mount][] {
  const all = mounts.ordered();
  const [home, kind] = all.find(([, { is }]) => is === "layer" || is === "emptyHome") ?? [];
  if (home === undefined) return all;
  const isInHome = (at: string): boolean => at !== home && mounts.around(dirname(at)).at === home;
  if (kind?.is === "layer") {
    for (const [at] of all) if (isInHome(at)) removeLinks(join(own, "upper"), relative(home, at));
    return all;
  }
  const folder = join(own, "home");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const [name, text] of Object.entries(policy.homeFiles)) {
    if (!mounts.has(join(home, name)) && !isPlain(folder, name, "isFile")) writeFileSync(clearPath(folder, name), text);
  }
  return all.filter(([at, mount]) => {
    if (!isInHome(at)) return true;
    makePlace(folder, relative(home, at), at, mount);
    return mount.is !== "link";
  });
}

function removeLinks(folder: string, path: string): void {
  for (const name of path.split("/")) {
    folder = join(folder, name);
    if (statOf(folder)?.isSymbolicLink()) rmSync(folder);
  }
}

function makePlace(home: string, path: string, at: string, mount: Mount): void {
  if (mount.is === "link") {
    const isRight = isPlain(home, path, "isSymbolicLink") && readlinkSync(join(home, path)) === mount.to;
    if (!isRight) symlinkSync(mount.to, clearPath(home, path));
  } else if (statSync(at).isDirectory()) {
    if (!isPlain(home, path, "isDirectory")) mkdirSync(clearPath(home, path));
  } else if (!isPlain(home, path, "isFile")) writeFileSync(clearPath(home, path), "");
}

/** Whether `path` is of this type, and reached through real folders only. */
function isPlain(home: string, path: string, type: "isFile" | "isDirectory" | "isSymbolicLink"): boolean {
  return (dirname(path) === "." || isPlain(home, dirname(path), "isDirectory")) &&
    (lstatSync(join(home, path), { throwIfNoEntry: false })?.[type]() ?? false);
}

const LINGERER_MARK = "gatehouse: left running: ";

const NAME_LINGERERS = `"$@"; code=$?
list() {
  for process in /proc/[0-9]*; do
    case \${process#/proc/} in 1 | $$) continue ;; esac
    read -r name < "$process/comm" && printf '\\n%s%s\\n' "$0" "$name"
  done 2> /dev/null
}
for process in /proc/[0-9]*; do
  case \${process#/proc/} in 1 | $$) ;; *) sleep 0.2; list; break ;; esac
done
exit $code`;

/**
 * A command line that runs `command`, and then names each process that has not ended soon after. Bubblewrap takes its
 * processes with it at once, so only something inside can see them.
 */
export function namingLingerers(command: string[]): string[] {
  return ["/bin/sh", "-c", NAME_LINGERERS, LINGERER_MARK, ...command];
}

/** The name of the process that this line of its output reports; null for any other line. */
export function lingererIn(line: string): string | null {
  return line.startsWith(LINGERER_MARK) ? line.slice(LINGERER_MARK.length) : null;
}
