import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, posix, relative, resolve } from "node:path";
import { findConfig, repositoryRoot } from "../config/layers.ts";
import { loadConfig } from "../config/load.ts";
import { type Artifact, type Finding, formatFinding } from "../contracts/contract.ts";
import { fixHeadings } from "../contracts/fix.ts";
import { escapeGlob, expand, isMisnamed, literalPath, matches } from "../contracts/glob.ts";
import { parseHeading } from "../contracts/headings.ts";
import { fileFindings, inOrder, validateArtifacts } from "../contracts/validate.ts";
import { missingFile } from "../contracts/workspace_file.ts";
import { EXIT, UsageError } from "../errors.ts";
import { Interrupted } from "../run/failure.ts";
import {
  forItem,
  itemValues,
  paramValues,
  type Pipeline,
  placeholdersIn,
  shellTemplate,
  type Step,
  type Values,
  variablesOf,
} from "../run/pipeline.ts";
import { traitsOf } from "../steps/kinds.ts";
import { supervise } from "../system/supervise.ts";
import { count, didYouMean } from "../text/format.ts";
import { sanitize } from "../text/sanitize.ts";
import { warn } from "../text/warnings.ts";
import { commandFinding, resultOf } from "../verify/check.ts";
import { interruptibly, print, resolvePaths } from "./output.ts";

/** The options of `gatehouse check`. */
interface CheckOptions {
  config?: string;
  pipeline?: string;
  step?: string;
  heading?: string[];
  fix?: boolean;
  json?: boolean;
  /** False leaves out the steps' `checks` commands. */
  checks?: boolean;
}

/** What `gatehouse check` looked at, changed and found. */
interface CheckReport {
  files: number;
  commands: number;
  fixed: string[];
  findings: Finding[];
  warnings: string[];
}

/** A step's contract as it applies to one item of `for_each`, or to the step as a whole. */
interface CheckTask {
  step: Step;
  item: string | null;
}

/** `gatehouse check`: applies contracts to the current folder, with no agent. Files need not be fresh. */
export async function checkCommand(files: string[], options: CheckOptions): Promise<number> {
  const report = options.heading?.length
    ? checkHeadings(files, options)
    : await checkPipeline(namedFiles(files), options);
  const { findings, fixed, warnings } = report;
  warnings.forEach(warn);
  const ok = findings.length === 0;
  if (options.json) {
    print([JSON.stringify({ ok, findings, ...options.fix && { fixed } })]);
  } else {
    const lines = [...fixed.map((path) => `${path}: fixed heading levels`), ...findings.map(formatFinding)];
    if (lines.length > 0) print([sanitize(lines.join("\n"))]);
    process.stderr.write(summary(report) + "\n");
  }
  return ok ? EXIT.ok : EXIT.failed;
}

function summary({ files, commands, findings }: CheckReport): string {
  if (files + commands + findings.length === 0) return "Nothing was checked: no contract applies here.";
  const looked = count(files, "file") + (commands > 0 ? ` and ${count(commands, "command")}` : "");
  return `Checked ${looked}: ${findings.length === 0 ? "no findings" : count(findings.length, "finding")}.`;
}

/** Applies the configured contracts: all of them, or with `files` only what they ask of those files. */
async function checkPipeline(files: string[], options: CheckOptions): Promise<CheckReport> {
  const here = process.cwd();
  const { config, pipeline: chosen } = resolvePaths(options);
  const root = config !== undefined || findConfig(here) ? here : repositoryRoot(here) ?? here;
  const { pipeline, settings, file } = loadConfig(root, { config, pipeline: chosen });
  const asked = options.step !== undefined || chosen !== undefined;
  const hasRunFiles = existsSync(join(root, ".gatehouse"));
  if (file === null && pipeline.name === "full" && !asked && !hasRunFiles) {
    throw new UsageError(
      'there is no gatehouse.yaml here; give --config FILE or --pipeline NAME, or files and --heading "# Scope"',
    );
  }

  // A step with a throw-away checkout of its own leaves no files here.
  const tasks = stepsNamed(pipeline, options.step).filter((step) => !traitsOf(step).ownCheckout).flatMap((step) =>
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

/** One task for each item of a step. A file that the step writes is not an item, even if the `for_each` glob matches it. */
function tasksOf(root: string, step: Step): CheckTask[] {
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

/** Set for the commands, so that one which calls `gatehouse check` does not start them all again. */
const NESTED = "GATEHOUSE_CHECKING";

/** Runs the tasks' `checks` in `root`, one after another. */
async function runChecks(
  root: string,
  tasks: CheckTask[],
  { params, dir, timeoutMs }: { params: Record<string, string>; dir: string; timeoutMs: number },
): Promise<{ commands: number; findings: Finding[] }> {
  const jobs = (process.env[NESTED] ? [] : tasks).flatMap((task) => {
    const values = { step: task.step.id, ...paramValues(params), ...task.item === null ? {} : itemValues(task.item) };
    return task.step.contract.checks.filter((check) => needsNoRun(check, values)).map((command) => ({
      task,
      command,
      values,
    }));
  });
  const findings: Finding[] = [];
  await interruptibly(async (signal) => {
    for (const { task, command, values } of jobs) {
      let output = "";
      const outcome = await supervise({
        command: ["/bin/sh", "-c", shellTemplate(command, params)],
        cwd: root,
        env: { [NESTED]: "1", ...variablesOf({ dir, ...values }) },
        timeoutMs,
        signal,
        records: null,
        onLine: (line) => void (output = `${output}${line}\n`.slice(-4000)),
      });
      if (outcome.end === "aborted") throw new Interrupted();
      if (outcome.code === 0) continue;
      const finding = commandFinding(command, resultOf(outcome, timeoutMs, output));
      findings.push({ ...finding, path: task.item ?? "" });
    }
  });
  return { commands: jobs.length, findings };
}

/** False if the command uses the goal or a parameter from `--set`, which only a run has. */
function needsNoRun(command: string, values: Values): boolean {
  return placeholdersIn(command).every((name) => Object.hasOwn(values, name));
}

/** `check --heading`: requires the headings of the files that `args` name, with no configuration. */
function checkHeadings(
  args: string[],
  { heading = [], fix, config, pipeline, step }: CheckOptions,
): CheckReport {
  if (args.length === 0) {
    throw new UsageError('--heading needs files, as in: gatehouse check NOTES.md --heading "# Scope"');
  }
  if ((config ?? pipeline ?? step) !== undefined) {
    throw new UsageError("--heading takes the place of the configuration; leave out --config, --pipeline and --step");
  }
  const headings = heading.map((text) => {
    const section = parseHeading(text);
    if (section) return section;
    throw new UsageError(
      `--heading "${text}" must start with its level, as in --heading "# ${text.replace(/^#+/, "") || "Scope"}"`,
    );
  });
  const paths = namedFiles(args);
  const here = process.cwd();
  const fixed: string[] = [];
  const warnings: string[] = [];
  const findings = paths.flatMap((path) => {
    if (!existsSync(path) && !isMisnamed(path)) {
      return [{ ...missingFile(isAbsolute(path) ? "/" : ".", posix.normalize(path).replace(/^\//, "")), path }];
    }
    // For a file outside the current folder, its own folder serves as the workspace that links must stay in.
    const folder = realpathSync(dirname(path));
    const root = folder.startsWith(`${here}/`) ? here : folder;
    const inside = posix.relative(root, posix.join(folder, basename(path)));
    const artifact: Artifact = { path: escapeGlob(inside), min_count: 1, fresh: false, headings, forbid: [] };
    if (fix && fixHeadings(root, [artifact]).length > 0) fixed.push(path);
    const warn = (warning: string): void => void warnings.push(path + warning.slice(inside.length));
    return fileFindings(root, inside, artifact, warn).map((finding) => ({ ...finding, path }));
  });
  return { files: paths.length, commands: 0, fixed, findings, warnings };
}

/** The files that arguments name: a folder stands for its Markdown files, and a quoted glob for its matches. */
function namedFiles(args: string[]): string[] {
  const paths = args.flatMap((argument) => {
    const exists = existsSync(argument);
    if (exists ? !statSync(argument).isDirectory() : literalPath(argument) !== null) return [argument];
    const base = exists ? argument : /^(?:\.\.\/|\/)*/.exec(argument)![0];
    const found = expand(resolve(base), exists ? "**/*.{md,markdown}" : argument.slice(base.length));
    if (found.length === 0) {
      throw new UsageError(`"${argument}" ${exists ? "holds no Markdown file" : "matches no file"}`);
    }
    return found.map((path) => posix.join(base, path));
  });
  return [...new Set(paths)];
}
