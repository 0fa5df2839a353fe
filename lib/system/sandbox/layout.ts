import { existsSync, mkdirSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, isAbsolute, join } from "node:path";
import { textOf } from "../files.ts";
import { ownFiles } from "../own_program.ts";
import { isWithin, Mounts } from "./mounts.ts";
import { pathsNeededBy } from "./programs.ts";
import { sandboxFolder, type StrictWalls, type Walls } from "./walls.ts";

/** Where programs keep temporary files, and the sockets through which they take orders. */
const PRIVATE_FOLDERS = ["/dev", "/tmp", "/var/tmp", "/run", "/var/run"];
const PRIVATE_VARIABLES = ["TMPDIR", "XDG_RUNTIME_DIR"];

/** The file system that these walls leave, with the `writable` folders too. */
export function layOut(walls: Walls, writable: string[]): Mounts {
  const own = sandboxFolder(walls.checkout);
  const mounts = new Mounts([["/", { is: walls.strict ? "readOnly" : "writable" }]]);
  if (walls.strict) shutMachine(mounts, join(own, "home"), walls.strict, realpathSync(walls.hidden));
  mounts.cover(walls.hidden, { is: "closed" });
  const readOnly = walls.readOnly.filter(existsSync).map((path) => realpathSync(path));
  for (const path of readOnly.sort((a, b) => a.length - b.length)) {
    const { is } = mounts.around(path).mount;
    if (is === "writable" || (is === "closed" && !walls.strict)) mounts.set(path, { is: "readOnly" });
  }
  for (const path of walls.replaced.filter(existsSync)) {
    const from = join(own, "replaced", basename(path));
    mkdirSync(from, { recursive: true, mode: 0o700 });
    mounts.cover(path, { is: "writable", from });
  }
  for (const path of [walls.checkout, ...writable]) mounts.reveal(path, "writable");
  return mounts;
}

function shutMachine(mounts: Mounts, ownHome: string, strict: StrictWalls, hidden: string): void {
  const { env } = strict;
  const temporary = [...PRIVATE_FOLDERS, ...PRIVATE_VARIABLES.map((name) => env[name] ?? "")];
  for (const path of temporary.filter(isBelowRoot)) mounts.cover(path, { is: "private" });
  if (isBelowRoot(homedir())) mounts.cover(homedir(), { is: "home", from: ownHome });
  const shared = [...strict.shown, ...strict.writable].filter(existsSync).map((path) => realpathSync(path));
  for (const socket of listeningSockets()) {
    const isShared = shared.some((path) => isWithin(socket, path));
    if (mounts.shows(socket) && !isShared) mounts.set(socket, { is: "readOnly", from: "/dev/null" });
  }

  // Some systems keep their programs under /run. Those in the home folder are the person's to share.
  const searched = (env.PATH ?? "").split(delimiter).filter(isBelowRoot)
    .filter((path) => !mounts.has(realpathSync(path)) && mounts.around(realpathSync(path)).mount.is === "private");
  const needed = [...searched, "/etc/resolv.conf", ...pathsNeededBy(strict.program, env.PATH), ...ownFiles()];
  const allowed = (path: string): boolean => existsSync(path) && !isWithin(realpathSync(path), hidden);
  for (const path of strict.shown.filter(allowed)) mounts.reveal(path, "readOnly");
  for (const path of strict.writable.filter(allowed)) mounts.reveal(path, "writable");
  for (const path of needed.filter(allowed)) mounts.reveal(path, "readOnly");
}

function isBelowRoot(path: string): boolean {
  return isAbsolute(path) && existsSync(path) && realpathSync(path) !== "/";
}

/** The machine's sockets that have a path. A read-only mount does not stop a process from connecting to them. */
function listeningSockets(): string[] {
  const paths = new Set(textOf("/proc/net/unix")?.match(/(?<= )\/.*$/gm));
  return [...paths].filter((path) => existsSync(path) && statSync(path).isSocket()).map((path) => realpathSync(path));
}
