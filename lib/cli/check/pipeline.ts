import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { loadConfig } from "../../config/load.ts";
import { findConfig, repositoryRoot } from "../../config/project_file.ts";
import type { Artifact } from "../../contracts/contract.ts";
import { fixHeadings } from "../../contracts/fix.ts";
import { escapeGlob, expand, isMisnamed, matches } from "../../contracts/glob.ts";
import { inOrder, validateArtifacts } from "../../contracts/validate.ts";
import { UsageError } from "../../errors.ts";
import type { Pipeline, Step } from "../../run/pipeline.ts";
import { forItem } from "../../run/template.ts";
import { kindOf } from "../../steps/kinds.ts";
import { didYouMean } from "../../text/suggest.ts";
import { runChecks, type Task } from "./commands.ts";
import type { CheckOptions, Report } from "./report.ts";

/** Applies the configured contracts: all of them, or with `files` only what they ask of those files. */
export async function checkPipeline(files: string[], options: CheckOptions): Promise<Report> {
  const here = process.cwd();
  const config = options.config === undefined ? undefined : resolve(options.config);
  const root = config !== undefined || findConfig(here) ? here : repositoryRoot(here) ?? here;
  const chosen = options.pipeline && /[./]/.test(options.pipeline) ? resolve(options.pipeline) : options.pipeline;
  const { pipeline, settings, file } = loadConfig(root, { config, pipeline: chosen });
  const asked = options.step !== undefined || chosen !== undefined;
  const hasRunFiles = existsSync(join(root, ".gatehouse"));
  if (file === null && pipeline.name === "full" && !asked && !hasRunFiles) {
    throw new UsageError(
      'there is no gatehouse.yaml here; give --config FILE or --pipeline NAME, or files and --heading "# Scope"',
    );
  }

  // What a step writes in a throw-away checkout of its own is never among these files.
  const tasks = stepsNamed(pipeline, options.step).filter((step) => !kindOf(step).ownCheckout).flatMap((step) =>
    tasksOf(root, step)
  );
  // Delivery leaves `.gatehouse/` out, so in a person's own checkout its absence is no finding.
  const declared = tasks.flatMap(({ step }) => step.contract.artifacts)
    .filter(({ path }) => asked || hasRunFiles || !path.startsWith(".gatehouse/"));
  const artifacts = files.length === 0 ? declared : files.flatMap((path) => narrowed(declared, root, path));

  const fixed = options.fix ? fixHeadings(root, artifacts) : [];
  const validation = validateArtifacts(root, artifacts, null);
  const withCommands = files.length > 0 || options.checks === false ? [] : tasks;
  const { commands, findings } = await runChecks(root, withCommands, {
    params: pipeline.params,
    dir: settings.workspace.dir ?? ".",
    timeoutMs: settings.limits.timeout,
  });
  return {
    files: validation.files.length,
    commands,
    fixed,
    findings: inOrder([...validation.findings, ...findings]),
    warnings: validation.warnings,
  };
}

/** A step's tasks. What it writes for one item is no item itself, even where its glob matches that too. */
function tasksOf(root: string, step: Step): Task[] {
  if (step.for_each === null) return [{ step, item: null }];
  const tasks = expand(root, step.for_each).map((item) => ({ step: forItem(step, item), item }));
  const written = new Set(
    tasks.flatMap(({ step: { contract }, item }) =>
      contract.artifacts.filter(({ path }) => !matches(path, item)).flatMap(({ path }) => expand(root, path))
    ),
  );
  return tasks.filter(({ item }) => !written.has(item));
}

/** The step with this id, else the steps of the phase with it. */
function stepsNamed({ phases }: Pipeline, id: string | undefined): Step[] {
  const steps = phases.flatMap((phase) => phase.steps);
  if (id === undefined) return steps;
  const step = steps.find((step) => step.id === id);
  const named = step ? [step] : phases.find((phase) => phase.id === id)?.steps;
  if (named) return named;
  const ids = steps.map((step) => step.id);
  throw new UsageError(`no step is named "${id}"${didYouMean(id, ids)}; the steps are ${ids.join(", ")}`);
}

/** What `artifacts` ask of the one file that the person named. */
function narrowed(artifacts: Artifact[], root: string, named: string): Artifact[] {
  const folder = resolve(dirname(named));
  const path = relative(root, join(existsSync(folder) ? realpathSync(folder) : folder, basename(named)));
  const own = artifacts.filter((artifact) => matches(artifact.path, path));
  if (own.length === 0 && !existsSync(named) && !isMisnamed(named)) throw new UsageError(`${named} does not exist`);
  return own.map((artifact) => ({ ...artifact, path: escapeGlob(path), min_count: 1 }));
}
