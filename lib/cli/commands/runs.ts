import { isatty } from "node:tty";
import { EXIT } from "../../errors.ts";
import { findRepository } from "../../git/repository.ts";
import { listRuns, runFolders } from "../../store/catalog.ts";
import { observerOf } from "../../store/status_file.ts";
import { detectTheme } from "../../ui/lines/theme.ts";
import { complain } from "../front/complain.ts";
import type { RunOptions } from "../front/options.ts";
import { print } from "../front/output.ts";
import { Overview } from "../front/overview.ts";

/** `gatehouse runs`. A run that cannot be read is named on standard error, and hides no other. */
export async function runsCommand(options: RunOptions & { all?: boolean }): Promise<number> {
  const gitDir = options.all ? null : (await findRepository(process.cwd())).git_dir;
  const { runs: stored, unreadable } = listRuns(gitDir, await observerOf(runFolders(gitDir)));
  const overview = new Overview();
  await overview.refresh(stored);
  const runs = overview.listed(stored);
  if (options.json) print([JSON.stringify(runs)]);
  else {print(
      (await import("../../ui/plain/summary.ts")).renderRuns(
        runs,
        detectTheme(options),
        options.all === true,
        isatty(1),
      ),
    );}
  for (const { error } of unreadable) complain(error);
  return EXIT.ok;
}
