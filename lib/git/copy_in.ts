import { cpSync, existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { clearPath } from "../system/files.ts";
import type { Repository } from "./repository.ts";

/** Copies these paths from the person's checkout to `dir`, and returns those that it does not have. */
export function copyIn(repository: Repository, dir: string, paths: string[]): string[] {
  const present = paths.filter((path) => existsSync(join(repository.root, path)));
  for (const path of present) {
    const source = realpathSync(join(repository.root, path));
    cpSync(source, clearPath(dir, path.replace(/\/+$/, "")), { recursive: true, verbatimSymlinks: true });
  }
  return paths.filter((path) => !present.includes(path));
}
