import { resolve } from "node:path";
import { repositoryRoot } from "../../config/project_file.ts";
import { findRepository } from "../../git/repository.ts";
import { findRun, listRuns } from "../../store/catalog.ts";
import { observeStatus } from "../../store/state_file.ts";
import { isInteractive } from "../../system/device.ts";
import { canUseFullScreen, detectTheme } from "../../ui/lines/theme.ts";
import type { ListedRun } from "../../ui/status/listed_run.ts";
import type { RunHandle } from "../../ui/status/run_handle.ts";
import { openHandle } from "../front/handle.ts";
import type { GlobalOptions } from "../front/options.ts";
import { Overview } from "../front/overview.ts";

/** A bare `gatehouse`: the repository's runs, to open one or start another. False without a terminal or repository. */
export async function showList(options: GlobalOptions): Promise<boolean> {
  const cwd = process.cwd();
  if (!isInteractive() || repositoryRoot(cwd) === null) return false;
  if (options.plain || !canUseFullScreen()) {
    await (await import("./runs.ts")).runsCommand(options);
    return true;
  }
  const { git_dir } = await findRepository(cwd);
  const config = options.config && resolve(options.config);
  const overview = new Overview();
  await (await import("../../ui/screen.ts")).showRuns({
    runs(): ListedRun[] {
      const { runs } = listRuns(git_dir, observeStatus);
      void overview.refresh(runs);
      return overview.listed(runs);
    },
    pipelines: (await import("../../config/builtins.ts")).BUILTINS,
    open: (id) => openHandle(findRun(id), observeStatus, options),
    async start(goal, pipeline): Promise<RunHandle> {
      const run = await (await import("../../engine/lifecycle/create.ts")).createRun({
        cwd,
        goal,
        overrides: { config, pipeline: pipeline ?? undefined },
      });
      (await import("../front/detach.ts")).detach(run, config);
      return openHandle(run.dir, observeStatus, options);
    },
  }, { ascii: detectTheme(options).ascii });
  return true;
}
