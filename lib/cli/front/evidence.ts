import { existsSync } from "node:fs";
import type { RunStatus } from "../../run/status.ts";
import { archiveFolder, keptFolder } from "../../store/folders.ts";
import { sanitize } from "../../text/sanitize.ts";
import type { Theme } from "../../ui/lines/theme.ts";
import { renderExhibits } from "../../ui/plain/summary.ts";

/** The exhibits as lines. */
export async function exhibitLines(status: RunStatus, theme: Theme): Promise<string[]> {
  const exhibits = status.has_exhibits ? (await import("./exhibits.ts")).exhibitsOf(status) : [];
  return exhibits.length === 0 ? [] : [...renderExhibits(exhibits, theme), ""];
}

/** Where a delivered run's files are that were not merged. This is their only copy. */
export function archiveLines({ status, run_dir }: RunStatus): string[] {
  const folders = [["Its artifacts", archiveFolder(run_dir)], [
    "The files that could not be committed",
    keptFolder(run_dir),
  ]];
  return folders.filter(([, folder]) => status === "delivered" && existsSync(folder))
    .map(([what, folder]) => `${what} are in ${sanitize(folder)}`);
}
