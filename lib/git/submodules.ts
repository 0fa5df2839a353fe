import { existsSync } from "node:fs";
import { join } from "node:path";
import { GatehouseError } from "../errors.ts";
import { namesIn } from "../system/files.ts";
import { GITLINK } from "./changes.ts";
import { entries, git, type GitPlace, tryGit } from "./git.ts";

/** The submodules in a commit. `.gitmodules` does not name a repository that was committed by accident. */
export async function gitlinksIn(place: GitPlace, commit: string): Promise<string[]> {
  return entries(await git(place, ["ls-tree", "-r", "-d", "-z", commit])).filter((entry) => entry.startsWith(GITLINK))
    .map((entry) => entry.slice(entry.indexOf("\t") + 1));
}

/** The submodules, declared or among `gitlinks`, that hold uncommitted work. */
export async function dirtySubmodules(place: GitPlace, gitlinks: string[]): Promise<string[]> {
  const dirty: string[] = [];
  for (const path of new Set([...(await submodulesOf(place.cwd)).map(({ path }) => path), ...gitlinks])) {
    if (await isDirty(place, path)) dirty.push(path);
  }
  return dirty;
}

/**
 * Checks out the submodules of a new checkout, at every depth. Each is cloned from the person's own copy in `source`
 * where they have one, so no network is needed. The repository's configuration is not written.
 */
export async function initialiseSubmodules(source: string, dir: string): Promise<void> {
  for (const { name, path } of await submodulesOf(dir)) {
    if (!(await tryGit({ cwd: dir }, ["ls-files", "--error-unmatch", "--", `:(literal)${path}`])).ok) continue;
    const own = join(source, path);
    const local = existsSync(join(own, ".git")) ? [`submodule.${name}.url=${own}`, "protocol.file.allow=always"] : [];
    const place = { cwd: dir, config: [`submodule.${name}.active=true`, ...local] };
    const update = ["submodule", "--quiet", "update", "--checkout", "--", `:(literal)${path}`];
    const { ok, stderr } = await tryGit(place, update);
    if (!ok) {
      throw new GatehouseError(
        `The submodule ${path} could not be checked out: ${stderr.trim()}\n` +
          "Fetch it in your own checkout first, with: git submodule update --init --recursive",
      );
    }
    await initialiseSubmodules(own, join(dir, path));
  }
}

async function isDirty(place: GitPlace, path: string): Promise<boolean> {
  const dir = join(place.cwd, path);
  if (existsSync(join(dir, ".git"))) {
    const status = ["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none"];
    return (await tryGit({ cwd: dir, drivers: place.drivers }, status)).stdout !== "";
  }
  // Without its .git it is still a submodule to git, which passes over the files in it.
  return namesIn(dir).length > 0 &&
    (await tryGit(place, ["ls-files", "--stage", "--", `:(literal)${path}`])).stdout.startsWith(GITLINK);
}

/** The submodules that `.gitmodules` in `dir` declares. */
async function submodulesOf(dir: string): Promise<{ name: string; path: string }[]> {
  if (!existsSync(join(dir, ".gitmodules"))) return [];
  const args = ["config", "-z", "--file", ".gitmodules", "--get-regexp", "^submodule\\..*\\.path$"];
  return entries((await tryGit({ cwd: dir }, args)).stdout).map((entry) => {
    const [key, path] = entry.split("\n");
    return { name: key.slice("submodule.".length, -".path".length), path };
  });
}
