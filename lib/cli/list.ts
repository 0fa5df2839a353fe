import { canUseFullScreen, detectTheme } from "../ui/theme.ts";

/** A bare `gatehouse`: the repository's runs, to open one or start another. False if there is no terminal or repository. */
export async function showList(ascii: boolean): Promise<boolean> {
  const cwd = process.cwd();
  if (!canUseFullScreen() || (await import("../config/project_file.ts")).repositoryRoot(cwd) === null) return false;
  const { findRepository } = await import("../workspace/repository.ts");
  const { findRun, listRuns } = await import("../store/catalog.ts");
  const { openHandle } = await import("./handle.ts");
  const { git_dir } = findRepository(cwd);
  await (await import("../ui/screen.ts")).showRuns({
    runs: () => listRuns(git_dir).runs,
    open: (id) => openHandle(findRun(id), {}),
    async start(goal): Promise<ReturnType<typeof openHandle>> {
      const run = (await import("../engine/lifecycle/create.ts")).createRun({ cwd, goal, overrides: {} });
      (await import("./detach.ts")).detach(run, undefined);
      return openHandle(run.state.run_dir, {});
    },
  }, { ascii: detectTheme({ ascii }).ascii });
  return true;
}
