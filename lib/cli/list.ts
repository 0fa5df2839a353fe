import { resolve } from "node:path";
import { repositoryRoot } from "../config/project_file.ts";
import { findRun, listRuns } from "../store/catalog.ts";
import type { RunHandle } from "../ui/run_handle.ts";
import { isInteractive } from "../ui/terminal/device.ts";
import { canUseFullScreen, detectTheme } from "../ui/theme.ts";
import { findRepository } from "../workspace/repository.ts";
import { openHandle } from "./handle.ts";
import type { GlobalOptions } from "./options.ts";

/** A bare `gatehouse`: the repository's runs, to open one or start another. False without a terminal or repository. */
export async function showList(options: GlobalOptions): Promise<boolean> {
  const cwd = process.cwd();
  if (!isInteractive() || repositoryRoot(cwd) === null) return false;
  if (options.plain || !canUseFullScreen()) {
    await (await import("./runs.ts")).runsCommand(options);
    return true;
  }
  const { git_dir } = findRepository(cwd);
  const config = options.config && resolve(options.config);
  await (await import("../ui/screen.ts")).showRuns({
    runs: () => listRuns(git_dir).runs,
    open: (id) => openHandle(findRun(id), options),
    async start(goal): Promise<RunHandle> {
      const run = (await import("../engine/lifecycle/create.ts")).createRun({ cwd, goal, overrides: { config } });
      (await import("./detach.ts")).detach(run, config);
      return openHandle(run.state.run_dir, options);
    },
  }, { ascii: detectTheme(options).ascii });
  return true;
}
