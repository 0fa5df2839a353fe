import { existsSync, lstatSync, readlinkSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";

/** What stands at one path in the sandbox. */
export type Mount =
  /** A file or folder of the machine. Without `from`, it is the one at the same path. */
  | { is: "readOnly" | "writable"; from?: string }
  /** An empty folder in memory. A "private" one can be written, and a "closed" one cannot. */
  | { is: "private" | "closed" }
  /** The folder `from`, which the process may fill, in place of the home folder. */
  | { is: "home"; from: string }
  | { is: "link"; to: string };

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
    return (mount.is === "readOnly" || mount.is === "writable") && mount.from === undefined;
  }

  /** Puts a mount where `path` really is, if it exists. */
  cover(path: string, mount: Mount): void {
    if (existsSync(path)) this.set(realpathSync(path), mount);
  }

  /** Makes `path` lead where it does on the machine, through the same links. What is visible already stays as it is. */
  reveal(path: string, is: "readOnly" | "writable"): void {
    if (!existsSync(path)) return;
    const real = realpathSync(path);
    if (real !== path) this.#keepLinks(path);
    if (is === "writable" || !this.shows(real)) this.set(real, { is });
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

/** bubblewrap's arguments for these mounts, which are in order. */
export function mountArguments(mounts: [string, Mount][]): string[] {
  const made = mounts.flatMap(([at, mount]) => {
    switch (mount.is) {
      case "link":
        return ["--symlink", mount.to, at];
      case "private":
      case "closed":
        return at === "/dev" ? ["--dev", at] : ["--tmpfs", at];
      default:
        // Devices work only through a mount that allows them.
        if (/^\/dev\/(?!shm\b)/.test(at) || (at === "/" && mount.is === "writable")) {
          return ["--dev-bind", mount.from ?? at, at];
        }
        return [mount.is === "readOnly" ? "--ro-bind-try" : "--bind", mount.from ?? at, at];
    }
  });
  return [...made, ...mounts.flatMap(([at, { is }]) => is === "closed" ? ["--remount-ro", at] : [])];
}
