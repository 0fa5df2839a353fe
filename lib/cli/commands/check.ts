import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, posix, resolve } from "node:path";
import { type Artifact, type Finding, formatFinding } from "../../contracts/contract.ts";
import { fixHeadings } from "../../contracts/fix.ts";
import { escapeGlob, expand, literalPath } from "../../contracts/glob.ts";
import { parseHeading } from "../../contracts/headings.ts";
import { fileFindings } from "../../contracts/validate.ts";
import { missingFile } from "../../contracts/workspace_file.ts";
import { EXIT, UsageError } from "../../errors.ts";
import { count } from "../../text/format.ts";
import { sanitize } from "../../text/sanitize.ts";

/** The options of `gatehouse check`. */
export interface CheckOptions {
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
export interface Report {
  files: number;
  commands: number;
  fixed: string[];
  findings: Finding[];
}

/** `gatehouse check`: applies contracts to the current folder, with no agent and no regard to freshness. */
export async function check(files: string[], options: CheckOptions): Promise<number> {
  const report = options.heading?.length
    ? checkHeadings(files, options)
    : await (await import("../check/pipeline.ts")).checkPipeline(namedFiles(files), options);
  const { findings, fixed } = report;
  const ok = findings.length === 0;
  if (options.json) {
    process.stdout.write(JSON.stringify({ ok, findings, ...options.fix && { fixed } }) + "\n");
  } else {
    const lines = [...fixed.map((path) => `${path}: fixed heading levels`), ...findings.map(formatFinding)];
    if (lines.length > 0) process.stdout.write(sanitize(lines.join("\n")) + "\n");
    process.stderr.write(summary(report) + "\n");
  }
  return ok ? EXIT.ok : EXIT.failed;
}

function summary({ files, commands, findings }: Report): string {
  if (files + commands + findings.length === 0) return "Nothing was checked: no contract applies here.";
  const looked = count(files, "file") + (commands > 0 ? ` and ${count(commands, "command")}` : "");
  return `Checked ${looked}: ${findings.length === 0 ? "no findings" : count(findings.length, "finding")}.`;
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

function checkHeadings(args: string[], { heading = [], fix, config, pipeline, step }: CheckOptions): Report {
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
  const findings = paths.flatMap((path) => {
    if (!existsSync(path)) {
      return [{ ...missingFile(isAbsolute(path) ? "/" : ".", posix.normalize(path).replace(/^\//, "")), path }];
    }
    // For a file outside the current folder, its own folder serves as the workspace that links must stay in.
    const folder = realpathSync(dirname(path));
    const root = folder.startsWith(`${here}/`) ? here : folder;
    const inside = posix.relative(root, posix.join(folder, basename(path)));
    const artifact: Artifact = { path: escapeGlob(inside), min_count: 1, fresh: false, headings, forbid: [] };
    if (fix && fixHeadings(root, [artifact]).length > 0) fixed.push(path);
    return fileFindings(root, inside, artifact).map((finding) => ({ ...finding, path }));
  });
  return { files: paths.length, commands: 0, fixed, findings };
}
