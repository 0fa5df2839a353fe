import { askGit } from "./git.ts";

/** The oldest git that has every option used here. */
export const MINIMUM_GIT = "2.31";

/** The version of the git on PATH, such as "2.39.5"; null if there is none. */
export function gitVersion(): string | null {
  try {
    return /\d+\.\d+(\.\d+)?/.exec(askGit("/", ["--version"]).stdout)?.[0] ?? null;
  } catch {
    return null;
  }
}

/** Whether `version` is at least `MINIMUM_GIT`. */
export function isSupportedGit(version: string): boolean {
  const [major, minor] = version.split(".").map(Number);
  const [leastMajor, leastMinor] = MINIMUM_GIT.split(".").map(Number);
  return major > leastMajor || (major === leastMajor && minor >= leastMinor);
}
