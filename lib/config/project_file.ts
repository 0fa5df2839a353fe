import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { listFolder } from "../contracts/glob.ts";
import { UsageError } from "../errors.ts";
import { warn } from "../text/warnings.ts";

/** The name of a project's configuration file. */
export const CONFIG_NAME = "gatehouse.yaml";

/** The path of `gatehouse.yaml` or `gatehouse.yml` in `folder`. A file that would be ignored unnoticed is an error. */
export function findConfig(folder: string): string | null {
  const similar = listFolder(folder).map(({ name }) => name).filter((name) =>
    /^\.?gatehouse\.ya?ml(\.txt)?$/i.test(name)
  );
  const exact = similar.filter((name) => /^gatehouse\.ya?ml$/.test(name));
  if (exact.length > 1) throw new UsageError(`${folder} has both gatehouse.yaml and gatehouse.yml; keep one`);
  if (exact.length === 0 && similar.length > 0) {
    throw new UsageError(
      `${similar[0]} is not read: the name must be exactly ${CONFIG_NAME}, in lower case; rename it`,
    );
  }
  return exact.length === 0 ? null : join(folder, exact[0]);
}

/** Warns of a configuration file between `cwd` and the repository's `root`, since only the root's is read. */
export function warnOfPassedOver(cwd: string, root: string): void {
  for (let folder = cwd; folder.startsWith(`${root}/`); folder = dirname(folder)) {
    const file = [CONFIG_NAME, "gatehouse.yml"].map((name) => join(folder, name)).find((path) => existsSync(path));
    if (file === undefined) continue;
    return warn(
      `${relative(root, file)} is not read: only the one at the repository's root is. To use it, pass --config ` +
        `${relative(cwd, file)}, and give it \`workspace: { dir: ${relative(root, folder)} }\`.`,
    );
  }
}

/** The nearest folder at or above `folder` that has a `.git`. It asks no git program, which may be absent. */
export function repositoryRoot(folder: string): string | null {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? null : repositoryRoot(dirname(folder));
}
