import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { listFolder } from "../contracts/glob.ts";
import { UsageError } from "../errors.ts";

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

/** The nearest folder at or above `folder` that has a `.git`. It asks no git program, which may be absent. */
export function repositoryRoot(folder: string): string | null {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? null : repositoryRoot(dirname(folder));
}
