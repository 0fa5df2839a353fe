import { cpSync, existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { GatehouseError } from "../errors.ts";
import { clearPath } from "../store/files.ts";
import { entries, tryGit } from "./git.ts";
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

/** The submodules that `.gitmodules` in `dir` declares. */
export function submodulesOf(dir: string): { name: string; path: string }[] {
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
