import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { isRecord } from "../text/data.ts";
import { expandHome } from "./paths.ts";
import { findConfig } from "./project_file.ts";
import { settingsSchema, type WrittenSettings } from "./settings_schema.ts";
import { diskFile, open, type Place } from "./source.ts";

/** What the command line says over the files. `config`, and `pipeline` if it is a path, are absolute. */
export interface Overrides {
  config?: string;
  pipeline?: string;
  agent?: string;
  model?: string;
  /** The parameters that `--set` gives. It is there whenever a run is being started. */
  set?: Record<string, string>;
}

/** The variables that say where the user's file is, and where agents are looked for. */
export type Environment = Record<string, string | undefined>;

/** One configuration file. */
export interface Layer {
  written: WrittenSettings;
  place: Place;
  folder: string;
}

/** A file's top-level keys. Those that start with `x-` are left out: they only hold YAML anchors. */
export function readTopLevel({ value, place }: { value: unknown; place: Place }): WrittenSettings {
  const keys = isRecord(value) && Object.entries(value).filter(([key]) => !key.startsWith("x-"));
  return place.check(settingsSchema, keys ? Object.fromEntries(keys) : value ?? {});
}

/** The path of the user's own configuration, if there is one. */
export function userFile(env: Environment): string | undefined {
  const base = env.XDG_CONFIG_HOME ?? "";
  const folder = join(isAbsolute(base) ? base : expandHome("~/.config"), "gatehouse");
  return [join(folder, "config.yaml"), join(folder, "config.yml")].find((path) => existsSync(path));
}

/** The user's file and then the project's, where they exist, and the path of the project's. */
export function readLayers(
  root: string,
  overrides: Overrides,
  env: Environment,
): { layers: Layer[]; file: string | null } {
  const file = overrides.config ?? findConfig(root);
  const layers = [userFile(env), file].filter((path) => typeof path === "string").map((path) => {
    const opened = open(diskFile(root, path), "configuration");
    return { written: readTopLevel(opened), place: opened.place, folder: dirname(path) };
  });
  return { layers, file };
}
