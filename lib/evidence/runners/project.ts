import { statSync } from "node:fs";
import { join } from "node:path";
import { escapeGlob, expand } from "../../contracts/glob.ts";
import { readWorkspaceText } from "../../contracts/workspace_file.ts";
import { type Runner, RUNNERS } from "./table.ts";

/** The runners that the project in `dir` uses: those that its test command names, or else those that its files suggest. */
export function runnersOf(dir: string, command: string = ""): Runner[] {
  const named = RUNNERS.filter((runner) => runner.command.test(command));
  if (named.length > 0) return named;
  return RUNNERS.filter(({ files }) =>
    Object.entries(files).some(([glob, content]) =>
      expand(dir, glob).some((path) => textsOf(dir, [path]).some((text) => content.test(text)))
    )
  );
}

/** The files in `dir` that `report` means: itself, the XML files under it if it is a folder, or its matches as a glob. */
export function reportFiles(dir: string, report: string): string[] {
  const path = escapeGlob(report.replace(/\/$/, ""));
  const patterns = [path, path === "." ? "**/*.xml" : `${path}/**/*.xml`, report];
  return [...new Set(patterns.flatMap((pattern) => expand(dir, pattern)))];
}

/**
 * Call this before a test command runs in `dir`, and its result afterwards: that gives the text of the reports which
 * were written in between, so an old or planted one never counts. Without `report`, they are looked for where the
 * project's runners write them.
 */
export function watchReports(dir: string, command: string, report?: string | null): () => string[] {
  const places = report ? [report] : runnersOf(dir, command).flatMap(({ reports }) => reports ?? []);
  const stamps = (): Map<string, bigint | undefined> =>
    new Map(
      places.flatMap((place) => reportFiles(dir, place))
        .map((path) => [path, statSync(join(dir, path), { bigint: true, throwIfNoEntry: false })?.mtimeNs]),
    );
  const before = stamps();
  return () => textsOf(dir, [...stamps()].filter(([path, stamp]) => before.get(path) !== stamp).map(([path]) => path));
}

function textsOf(dir: string, paths: string[]): string[] {
  return paths.map((path) => readWorkspaceText(dir, path)).filter((text) => typeof text === "string");
}
