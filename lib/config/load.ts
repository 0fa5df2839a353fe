import { isAbsolute } from "node:path";
import { UsageError } from "../errors.ts";
import type { Pipeline } from "../run/pipeline.ts";
import { didYouMean } from "../text/format.ts";
import {
  builtinFile,
  BUILTINS,
  type Environment,
  type Layer,
  type Overrides,
  readLayers,
  readTopLevel,
  warnOfIgnoredConfig,
} from "./layers.ts";
import { readPhases } from "./read_phases.ts";
import {
  fromRoot,
  readAgents,
  readParams,
  readSandbox,
  withProgramResolved,
  type WrittenParams,
} from "./read_settings.ts";
import type { Limits, Settings } from "./settings.ts";
import { type ConfigFile, diskFile, type Location, open, workspacePath } from "./source.ts";

export type { Overrides };

const MINUTE = 60_000;
const DEFAULT_LIMITS: Limits = {
  retries: 1,
  repairs: 2,
  hardening: 3,
  rework: 2,
  timeout: 60 * MINUTE,
  idle: 10 * MINUTE,
  mutation: MINUTE,
  wait: 360 * MINUTE,
  parallel: 2,
  runs: 1,
};

/** The whole configuration for the repository at `root`, and the project file that was read. Throws `UsageError`. */
export function loadConfig(
  root: string,
  overrides: Overrides,
  env: Environment = process.env,
): { pipeline: Pipeline; settings: Settings; file: string | null } {
  if (overrides.config === undefined) warnOfIgnoredConfig(process.cwd(), root);
  const { layers, file } = readLayers(root, overrides, env);
  const settings = mergeSettings(layers, overrides, env);
  return { pipeline: choosePipeline(root, layers, overrides, settings), settings, file };
}

/** As `loadConfig`, for a run whose pipeline is frozen: phases, prompts and schemas are not read. */
export function loadSettings(
  root: string,
  overrides: Overrides,
  env: Environment = process.env,
): { settings: Settings; file: string | null } {
  const { layers, file } = readLayers(root, overrides, env);
  return { settings: mergeSettings(layers, overrides, env), file };
}

/** As `loadConfig`, for a review, whose pipeline is always the same. */
export function loadReviewConfig(root: string, overrides: Overrides): ReturnType<typeof loadConfig> {
  const { settings, file } = loadSettings(root, overrides);
  return { pipeline: reviewPipeline(settings), settings, file };
}

/** The pipeline of `gatehouse review`. Its last step is the reviewer's. */
export function reviewPipeline(settings: Settings): Pipeline {
  const { phases, where } = openPipeline("review", builtinFile("review.yaml"));
  return { name: "review", phases: readPhases(phases, where, { settings, params: {} }), params: {} };
}

function mergeSettings(layers: Layer[], overrides: Overrides, env: Environment): Settings {
  const settings: Settings = {
    ...readAgents(layers, overrides, env.PATH ?? ""),
    limits: { ...DEFAULT_LIMITS },
    workspace: { copy: [], sandbox: "auto" },
  };
  for (const { written: { limits, workspace, delivery, notify }, where, folder } of layers) {
    Object.assign(settings.limits, limits);
    Object.assign(settings.workspace, workspace, workspace && readSandbox(workspace, folder, where.at("workspace")));
    for (const key of ["copy", "tests", "sensitive"] as const) {
      const paths = workspace?.[key]?.map((path, index) => workspacePath(path, where.at("workspace", key, index)));
      if (paths) settings.workspace[key] = paths;
    }
    if (delivery) settings.delivery = { ...settings.delivery, ...delivery };
    if (delivery?.push !== undefined && settings.delivery?.branch === undefined) {
      where.at("delivery", "push").fail('"push" needs a "branch" to push, such as "agent/{{run}}"', "key");
    }
    if (typeof notify === "string") settings.notify = ["sh", "-c", notify];
    else if (notify?.length) settings.notify = withProgramResolved(notify, folder);
    else if (notify) delete settings.notify;
  }
  const workspaces = layers.flatMap(({ written: { workspace }, where }) =>
    workspace ? { written: workspace, where: where.at("workspace") } : []
  );
  Object.assign(settings.workspace, fromRoot(settings.workspace, workspaces));
  return settings;
}

function choosePipeline(root: string, layers: Layer[], { pipeline, set }: Overrides, settings: Settings): Pipeline {
  const { name, phases, where, own } = findPipeline(root, layers, pipeline);
  const shared = layers.map(({ written: { params }, where }) => ({
    // The project's required parameters belong to its own pipeline, so `--pipeline` drops them.
    params: params && Object.fromEntries(Object.entries(params).filter(([, value]) => !pipeline || value !== null)),
    where,
  }));
  const params = readParams([...own ? [own] : [], ...shared], set);
  const values = Object.entries(params).flatMap(([name, value]) => value === null ? [] : [[name, value]]);
  return { name, phases: readPhases(phases, where, { settings, params }), params: Object.fromEntries(values) };
}

/** A pipeline as it is written, with the parameters of its `own` file. */
interface WrittenPipeline {
  name: string;
  phases: unknown;
  where: Location;
  own?: WrittenParams;
}

function findPipeline(root: string, layers: Layer[], pipeline: string | undefined): WrittenPipeline {
  const layer = layers.findLast(({ written }) => written.phases !== undefined || written.pipeline !== undefined);
  if (pipeline !== undefined || !layer) {
    const name = pipeline ?? "full";
    if (!BUILTINS.includes(name) && !isAbsolute(name)) throw new UsageError(`--pipeline: ${unknownPipeline(name)}`);
    return openPipeline(name, diskFile(root, name));
  }
  const { written, where } = layer;
  if (written.pipeline === undefined) return { name: "custom", phases: written.phases, where: where.at("phases") };
  const at = where.at("pipeline");
  if (written.phases !== undefined) at.fail('give "pipeline" or "phases", not both', "key");
  if (!BUILTINS.includes(written.pipeline) && !/[./]/.test(written.pipeline)) {
    at.fail(unknownPipeline(written.pipeline));
  }
  return openPipeline(written.pipeline, where.file.sibling(written.pipeline), at);
}

function unknownPipeline(name: string): string {
  return `unknown pipeline "${name}"${didYouMean(name, BUILTINS)}; choose ${BUILTINS.join(", ")} or a YAML file's path`;
}

/** The built-in pipeline called `name` if there is one, else the one in `file`. */
function openPipeline(name: string, file: ConfigFile, namedAt?: Location): WrittenPipeline {
  const builtin = BUILTINS.includes(name);
  const opened = open(builtin ? builtinFile(`${name}.yaml`) : file, "configuration", namedAt);
  const { phases, params, $schema: _schema, ...others } = readTopLevel(opened);
  for (const key of Object.keys(others)) {
    const advice = `move "${key}" to gatehouse.yaml, or give this file to --config`;
    opened.where.at(key).fail(`a pipeline's file holds only "phases" and "params"; ${advice}`, "key");
  }
  if (phases === undefined) opened.where.fail('"phases" is missing');
  return {
    name: builtin ? name : "custom",
    phases,
    where: opened.where.at("phases"),
    own: { params, where: opened.where },
  };
}
