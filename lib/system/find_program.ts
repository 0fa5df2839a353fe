import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join, resolve } from "node:path";

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/**
 * The absolute path of an executable, or null. A name with a slash is taken as a path. Relative entries of `path` are
 * passed over, since they would mean another folder in each workspace.
 */
export function findProgram(name: string, path: string = process.env.PATH ?? ""): string | null {
  const candidates = name.includes("/")
    ? [resolve(name)]
    : path.split(delimiter).filter((folder) => isAbsolute(folder)).map((folder) => join(folder, name));
  return candidates.find(isExecutable) ?? null;
}

/** Why `findProgram` found nothing, to follow the program's name. */
export function whyNotFound(name: string): string {
  return name.includes("/") ? "is not an executable file" : "is not on PATH";
}
