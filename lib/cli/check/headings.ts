import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, posix } from "node:path";
import type { Artifact } from "../../contracts/contract.ts";
import { fixHeadings } from "../../contracts/fix.ts";
import { escapeGlob, isMisnamed } from "../../contracts/glob.ts";
import { parseHeading } from "../../contracts/headings.ts";
import { fileFindings } from "../../contracts/validate.ts";
import { missingFile } from "../../contracts/workspace_file.ts";
import { UsageError } from "../../errors.ts";
import { namedFiles } from "./files.ts";
import type { CheckOptions, Report } from "./report.ts";

/** `check --heading`: requires the headings of the files that `args` name, with no configuration. */
export function checkHeadings(args: string[], { heading = [], fix, config, pipeline, step }: CheckOptions): Report {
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
