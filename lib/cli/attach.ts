import { BUILTINS, repositoryRoot } from "../config/layers.ts";
import { createRun } from "../engine/lifecycle/create.ts";
import { findRepository } from "../git/repository.ts";
import { findRun, listRuns } from "../store/catalog.ts";
import { observeStatus } from "../store/run_files.ts";
import { canUseFullScreen, detectTheme, isInteractive } from "../ui/lines/paint.ts";
import type { ListedRun, RunHandle } from "../ui/status/run_handle.ts";
import { detach, openHandle } from "./handle.ts";
import { printJournal, runsCommand } from "./inspect.ts";
import { type GlobalOptions, resolvePaths, type RunOptions } from "./output.ts";
import { Presenter, watch } from "./presenter.ts";
import { Overview, selectRun } from "./select.ts";

/** A bare `gatehouse`: the repository's runs, to open one or start another. False without a terminal or repository. */
export async function showList(options: GlobalOptions): Promise<boolean> {
  const cwd = process.cwd();
  if (!isInteractive() || repositoryRoot(cwd) === null) return false;
  if (options.plain || !canUseFullScreen()) {
    await runsCommand(options);
    return true;
  }
  const { git_dir } = await findRepository(cwd);
  const { config } = resolvePaths(options);
  const overview = new Overview();
  const { showRuns } = await import("../ui/screen.ts");
  await showRuns({
    runs(): ListedRun[] {
      const { runs } = listRuns(git_dir);
      void overview.refresh(runs);
      return overview.listed(runs);
    },
    pipelines: BUILTINS,
    open: (id) => openHandle(findRun(id), options),
    async start({ goal, pipeline, queue }): Promise<RunHandle> {
      const overrides = { config, pipeline: pipeline ?? undefined };
      const run = await createRun({ cwd, goal, overrides, queue: queue ? {} : undefined });
      detach(run, config);
      return openHandle(run.dir, options);
    },
  }, { ascii: detectTheme(options).ascii });
  return true;
}

/** `gatehouse attach`: the full screen, or else the journal as it grows and then the checkpoint. */
export async function attachCommand(options: RunOptions): Promise<number> {
  const runDir = await selectRun(options);
  const presenter = new Presenter(options);
  if (presenter.fullScreen) return await watch(runDir, options, false);
  await printJournal(runDir, { ...options, follow: true });
  return await presenter.show(observeStatus(runDir));
}
