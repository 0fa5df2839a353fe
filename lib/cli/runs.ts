import { EXIT } from "../errors.ts";
import { listRuns } from "../store/catalog.ts";
import { detectTheme } from "../ui/theme.ts";
import { findRepository } from "../workspace/repository.ts";
import { complain } from "./complain.ts";
import type { RunOptions } from "./options.ts";
import { print } from "./output.ts";

/** `gatehouse runs`. A run that cannot be read is named on standard error, and hides no other. */
export async function runsCommand(options: RunOptions & { all?: boolean }): Promise<number> {
  const { runs, unreadable } = listRuns(options.all ? null : findRepository(process.cwd()).git_dir);
  if (options.json) print([JSON.stringify(runs)]);
  else print((await import("../ui/summary.ts")).renderRuns(runs, detectTheme(options), options.all === true));
  for (const { error } of unreadable) complain(error);
  return EXIT.ok;
}
