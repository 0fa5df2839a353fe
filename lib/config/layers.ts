import { existsSync } from "node:fs";
import { dirname, isAbsolute, join, relative } from "node:path";
import { listFolder } from "../contracts/glob.ts";
import { UsageError } from "../errors.ts";
import { kindOf } from "../steps/kinds.ts";
import { isRecord } from "../text/data.ts";
import { warn } from "../text/warnings.ts";
import express from "./builtin/express.yaml" with { type: "text" };
import factory from "./builtin/factory.yaml" with { type: "text" };
import full from "./builtin/full.yaml" with { type: "text" };
import arch from "./builtin/prompts/arch.md" with { type: "text" };
import critic from "./builtin/prompts/critic.md" with { type: "text" };
import prd from "./builtin/prompts/prd.md" with { type: "text" };
import profile from "./builtin/prompts/recon-profile.md" with { type: "text" };
import sandbox from "./builtin/prompts/recon-sandbox.md" with { type: "text" };
import threats from "./builtin/prompts/recon-threats.md" with { type: "text" };
import security from "./builtin/prompts/security.md" with { type: "text" };
import quick from "./builtin/quick.yaml" with { type: "text" };
import recon from "./builtin/recon.yaml" with { type: "text" };
import revise from "./builtin/prompts/revise.md" with { type: "text" };
import review from "./builtin/review.yaml" with { type: "text" };
import analysisPlan from "./builtin/schemas/analysis-plan.yaml" with { type: "text" };
import { settingsSchema, type WrittenSettings } from "./schema.ts";
import { type ConfigFile, diskFile, expandHome, type Location, open } from "./source.ts";

/** The name of a project's configuration file. */
export const CONFIG_NAME = "gatehouse.yaml";
/** The names under which the configuration is read. */
export const CONFIG_NAMES = [CONFIG_NAME, "gatehouse.yml"];

/** The path of `gatehouse.yaml` or `gatehouse.yml` in `folder`. A near miss, such as `Gatehouse.yaml`, is an error. */
export function findConfig(folder: string): string | null {
  const similar = listFolder(folder).map(({ name }) => name).filter((name) =>
    /^\.?gatehouse\.ya?ml(\.txt)?$/i.test(name)
  );
  const exact = similar.filter((name) => CONFIG_NAMES.includes(name));
  if (exact.length > 1) throw new UsageError(`${folder} has both gatehouse.yaml and gatehouse.yml; keep one`);
  if (exact.length === 0 && similar.length > 0) {
    throw new UsageError(
      `${similar[0]} is not read: the name must be exactly ${CONFIG_NAME}, in lower case; rename it`,
    );
  }
  return exact.length === 0 ? null : join(folder, exact[0]);
}

/** Warns of a configuration file between `cwd` and the repository's `root`, since only the root's is read. */
export function warnOfIgnoredConfig(cwd: string, root: string): void {
  for (let folder = cwd; folder.startsWith(`${root}/`); folder = dirname(folder)) {
    const file = CONFIG_NAMES.map((name) => join(folder, name)).find((path) => existsSync(path));
    if (file === undefined) continue;
    return warn(
      `${relative(root, file)} is not read: only the one at the repository's root is. To use it, pass --config ` +
        `${relative(cwd, file)}, and give it \`workspace: { dir: ${relative(root, folder)} }\`.`,
    );
  }
}

/** The nearest folder at or above `folder` that has a `.git`. It works without git installed. */
export function repositoryRoot(folder: string): string | null {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? null : repositoryRoot(dirname(folder));
}

/** What the command line overrides. `config`, and `pipeline` if it is a path, are absolute. */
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
  where: Location;
  folder: string;
}

/** A file's top-level keys. Those that start with `x-` are left out: they only hold YAML anchors. */
export function readTopLevel({ value, where }: { value: unknown; where: Location }): WrittenSettings {
  const keys = isRecord(value) && Object.entries(value).filter(([key]) => !key.startsWith("x-"));
  return where.check(settingsSchema, keys ? Object.fromEntries(keys) : value ?? {});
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
    return { written: readTopLevel(opened), where: opened.where, folder: dirname(path) };
  });
  return { layers, file };
}

/** The default prompts of these kinds of step, as files to edit. */
function promptsOf(...kinds: string[]): Record<string, string> {
  return Object.fromEntries(kinds.map((kind) => [`prompts/${kind}.md`, kindOf({ kind }).prompt ?? ""]));
}

/** The files that make up each built-in pipeline, by their path in `builtin/`. */
export const BUILTIN_FILES: Record<string, Record<string, string>> = {
  full: { "full.yaml": full, "prompts/prd.md": prd, "prompts/arch.md": arch, ...promptsOf("seal", "build", "harden") },
  express: { "express.yaml": express, ...promptsOf("seal", "build", "harden") },
  quick: { "quick.yaml": quick, ...promptsOf("build", "review") },
  factory: {
    "factory.yaml": factory,
    "prompts/prd.md": prd,
    "prompts/arch.md": arch,
    "prompts/critic.md": critic,
    "prompts/security.md": security,
    ...promptsOf("seal", "build", "harden"),
  },
  recon: {
    "recon.yaml": recon,
    "prompts/recon-profile.md": profile,
    "prompts/recon-threats.md": threats,
    "prompts/recon-sandbox.md": sandbox,
    "schemas/analysis-plan.yaml": analysisPlan,
  },
};

/** The pipeline of `gatehouse review`, which no other command can start. */
const REVIEW_FILES: Record<string, string> = { "review.yaml": review, "prompts/revise.md": revise };

/** The names of the built-in pipelines. */
export const BUILTINS: string[] = Object.keys(BUILTIN_FILES);

/** The agents that built-in pipelines name. `agentFor` says what each means until it is defined. */
export const ROLES: string[] = [
  ...["product", "architect", "sealer", "builder", "reviewer", "analyst"],
  ...["sealer2", "builder2", "expert"],
];

/** An embedded file, to be read by the same code as a person's own. */
export function builtinFile(path: string): ConfigFile {
  return {
    name: `built-in ${path}`,
    read: () => [...Object.values(BUILTIN_FILES), REVIEW_FILES].find((files) => path in files)![path],
    sibling: builtinFile,
  };
}
