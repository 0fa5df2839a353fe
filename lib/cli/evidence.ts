import { existsSync } from "node:fs";
import type { RunStatus } from "../run/status.ts";
import { evidenceIn, sealedSuites } from "../steps/kinds.ts";
import { archiveFolder, keptFolder } from "../store/folders.ts";
import { readRun } from "../store/run_files.ts";
import { sanitize } from "../text/sanitize.ts";
import type { Theme } from "../ui/lines/paint.ts";
import { renderExhibits } from "../ui/plain/summary.ts";
import { disputeExhibits, type Exhibit, suiteExhibits } from "../verify/exhibits.ts";

/** What only the person may see, such as a disputed sealed test, while they are asked to judge it. No agent is shown it. */
export function exhibitsOf({ waiting, has_exhibits, run_dir }: RunStatus): Exhibit[] {
  if (!waiting || !has_exhibits || process.env.GATEHOUSE_RUN !== undefined) return [];
  const run = readRun(run_dir);
  const disputed = evidenceIn(run, run.state).flatMap(({ evidence }) => evidence.disputed ?? []);
  return sealedSuites(run).flatMap((suite) => disputeExhibits(suite, disputed));
}

/** The files of the sealed tests, once the work has reached Delivery. No agent is shown them. */
export function sealedTestsOf({ waiting, status, run_dir }: RunStatus): Exhibit[] {
  if ((!waiting?.delivery && status !== "delivered") || process.env.GATEHOUSE_RUN !== undefined) return [];
  return sealedSuites(readRun(run_dir)).flatMap(suiteExhibits);
}

/** The exhibits as lines. */
export function renderedExhibits(status: RunStatus, theme: Theme): string[] {
  const exhibits = exhibitsOf(status);
  return exhibits.length === 0 ? [] : [...renderExhibits(exhibits, theme), ""];
}

/** Where a delivered run's files are that were not merged. This is their only copy. */
export function archiveLines({ status, run_dir }: RunStatus): string[] {
  const folders = [
    ["Its artifacts", archiveFolder(run_dir)],
    ["The files that could not be committed", keptFolder(run_dir)],
  ];
  return folders.filter(([, folder]) => status === "delivered" && existsSync(folder))
    .map(([what, folder]) => `${what} are in ${sanitize(folder)}`);
}
