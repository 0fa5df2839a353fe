import { existsSync, readlinkSync, realpathSync } from "node:fs";
import { basename, delimiter, dirname, join, relative } from "node:path";
import { namesIn, statOf } from "../files.ts";
import { isWithin, type Mount, type Mounts } from "./mounts.ts";
import { filesAmong } from "./programs.ts";
import type { StandIn } from "./walls.ts";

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
  if (mounts.get(folder)?.is === "home") return;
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
