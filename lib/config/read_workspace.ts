import { posix } from "node:path";
import type * as z from "zod";
import { workspacePath } from "./paths.ts";
import type { WorkspaceSettings } from "./settings.ts";
import type { Place } from "./source.ts";
import type { workspaceSchema } from "./workspace_schema.ts";

/** One file's `workspace`, and where it stands. */
export interface WrittenWorkspace {
  written: z.output<typeof workspaceSchema>;
  place: Place;
}

/**
 * The settings that `workspace.dir` bears on, restated from the repository's root, where every command starts. So
 * nothing that runs a command, or quotes it to an agent, needs to know of the folder.
 */
export function fromRoot(merged: WorkspaceSettings, layers: WrittenWorkspace[]): Partial<WorkspaceSettings> {
  const [withDir, withCache] = (["dir", "cache"] as const).map((key) => layers.findLast(({ written }) => written[key]));
  const isRoot = !withDir?.written.dir || /^\.\/?$/.test(withDir.written.dir.trim());
  const dir = isRoot ? undefined : workspacePath(withDir.written.dir ?? "", withDir.place.at("dir"));
  const settings: Partial<WorkspaceSettings> = withDir ? { dir } : {};
  for (const key of ["setup", "test", "teardown"] as const) {
    const command = merged[key];
    if (dir !== undefined && command !== undefined) settings[key] = inFolder(dir, command);
  }
  if (withCache?.written.cache) {
    const { written: { cache }, place } = withCache;
    const read = (key: "key" | "paths"): string[] =>
      cache[key].map((path, index) =>
        workspacePath(/^[/~]/.test(path) ? path : posix.join(dir ?? "", path.trim()), place.at("cache", key, index))
      );
    const paths = [...new Set(read("paths"))];
    const glob = paths.findIndex((path) => path.includes("*"));
    if (glob !== -1) place.at("cache", "paths", glob).fail("a cached path cannot be a glob; list each folder");
    const outermost = paths.filter((path) => !paths.some((other) => path.startsWith(`${other}/`)));
    settings.cache = { key: read("key"), paths: outermost };
  }
  return settings;
}

function inFolder(dir: string, command: string): string {
  const folder = /^\w[\w./-]*$/.test(dir) ? dir : `'./${dir.replaceAll("'", "'\\''")}'`;
  // After `&&`, only the first command of a list would be kept from running in the wrong folder.
  return /[;&|\n#]/.test(command.trim()) ? `cd ${folder} || exit; ${command}` : `cd ${folder} && ${command}`;
}
