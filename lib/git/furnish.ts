import { cpSync, existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { GatehouseError } from "../errors.ts";
import { clearPath, namesIn } from "../system/files.ts";
import { GITLINK } from "./changes.ts";
import { entries, git, type Place, tryGit } from "./git.ts";
import type { Repository } from "./repository.ts";

/** Copies the `workspace.copy` paths from the person's checkout, and returns those that it does not have. */
export function copyIn(repository: Repository, dir: string, paths: string[]): string[] {
  const present = paths.filter((path) => existsSync(join(repository.root, path)));
  for (const path of present) {
    const source = realpathSync(join(repository.root, path));
    cpSync(source, clearPath(dir, path.replace(/\/+$/, "")), { recursive: true, verbatimSymlinks: true });
  }
  return paths.filter((path) => !present.includes(path));
}

/** The submodules in a commit. `.gitmodules` does not name a repository that was committed by accident. */
export function gitlinksIn(place: Place, commit: string): string[] {
  return entries(git(place, ["ls-tree", "-r", "-d", "-z", commit])).filter((entry) => entry.startsWith(GITLINK))
    .map((entry) => entry.slice(entry.indexOf("\t") + 1));
}

/** The submodules, declared or among `gitlinks`, that hold uncommitted work. */
export function dirtySubmodules(place: Place, gitlinks: string[]): string[] {
  return [...new Set([...submodulesOf(place.cwd).map(({ path }) => path), ...gitlinks])].filter((path) => {
    const dir = join(place.cwd, path);
    if (existsSync(join(dir, ".git"))) {
      const status = ["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none"];
      return tryGit({ cwd: dir }, status).stdout !== "";
    }
    // Without its .git it is still a submodule to git, which passes over the files in it.
    return namesIn(dir).length > 0 &&
      tryGit(place, ["ls-files", "--stage", "--", `:(literal)${path}`]).stdout.startsWith(GITLINK);
  });
}

/** The submodules that `.gitmodules` in `dir` declares. */
function submodulesOf(dir: string): { name: string; path: string }[] {
  if (!existsSync(join(dir, ".gitmodules"))) return [];
  const args = ["config", "-z", "--file", ".gitmodules", "--get-regexp", "^submodule\\..*\\.path$"];
  return entries(tryGit({ cwd: dir }, args).stdout).map((entry) => {
    const [key, path] = entry.split("\n");
    return { name: key.slice("submodule.".length, -".path".length), path };
  });
}

/**
 * Checks out the submodules of a new checkout, at every depth. Each is cloned from the person's own copy in `source`
 * where they have one, so no network is needed. The repository's configuration is not written.
 */
export function initialiseSubmodules(source: string, dir: string): void {
  for (const { name, path } of submodulesOf(dir)) {
    if (!tryGit({ cwd: dir }, ["ls-files", "--error-unmatch", "--", `:(literal)${path}`]).ok) continue;
    const own = join(source, path);
    const local = existsSync(join(own, ".git")) ? [`submodule.${name}.url=${own}`, "protocol.file.allow=always"] : [];
    const place = { cwd: dir, config: [`submodule.${name}.active=true`, ...local] };
    const { ok, stderr } = tryGit(place, ["submodule", "--quiet", "update", "--checkout", "--", `:(literal)${path}`]);
    if (!ok) {
      throw new GatehouseError(
        `The submodule ${path} could not be checked out: ${stderr.trim()}\n` +
          "Fetch it in your own checkout first, with: git submodule update --init --recursive",
      );
    }
    initialiseSubmodules(own, join(dir, path));
  }
}
