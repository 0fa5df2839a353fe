import type { Settings } from "../config/settings.ts";
import { UsageError } from "../errors.ts";
import type { Checkout } from "../git/checkout.ts";
import { type OutsideView, outsideView } from "../git/outside_view.ts";
import { homeOf } from "../store/folders.ts";
import { sandboxProblem } from "../system/sandbox/availability.ts";
import { type Confine, inSandbox } from "../system/sandbox/sandbox.ts";
import type { Run } from "./run.ts";
import { modelServerOf, type Occasion, type Purpose, refusalText, unreachableText, wallsFor } from "./walls.ts";

export type { Purpose };

/** A program that tries host after host must not fill the state and the journal. */
const MOST_REFUSED_HOSTS = 100;

const views = new WeakMap<Run, Promise<OutsideView>>();

/** Whether agents and commands run in the sandbox. Throws if the settings ask for one that cannot be had. */
export function usesSandbox({ workspace: { sandbox }, agents }: Settings): boolean {
  if (sandbox === "off") return false;
  const problem = sandboxProblem(sandbox === "strict");
  if (problem !== null && sandbox !== "auto") {
    throw new UsageError(
      `workspace.sandbox is "${sandbox}", but ${problem.fact}.\n${problem.fix}\nOr set it to "auto" to run without.`,
    );
  }
  if (sandbox === "strict") Object.values(agents).forEach(modelServerOf);
  return problem === null;
}

/** Does `work` with a way to confine a command to one checkout of the run; with null when there is no sandbox. */
export async function confinedTo<T>(
  run: Run,
  { checkout, purpose }: { checkout: Checkout; purpose: Purpose },
  work: (confine: Confine | null) => Promise<T>,
): Promise<T> {
  const { settings, state: { repository }, frozen: { file } } = run;
  if (!usesSandbox(settings)) {
    noteUnconfined(run);
    return await work(null);
  }
  const view = views.get(run) ?? outsideView(repository);
  views.set(run, view);
  const walls = wallsFor({
    workspace: settings.workspace,
    purpose,
    checkout: checkout.dir,
    hidden: homeOf(run.dir),
    project: { root: repository.root, view: await view },
    file,
    watcher: watcherOf(run),
  });
  return await inSandbox(walls, work);
}

function noteUnconfined(run: Run): void {
  if (run.state.sandboxed) run.record({ type: "unconfined" });
  // Where there can be no sandbox, or none is wanted, the person knows.
  const problem = run.settings.workspace.sandbox === "auto" && process.platform === "linux" && sandboxProblem();
  if (problem) run.warnOnce([`Running without the sandbox, since ${problem.fact}. See: gatehouse doctor`]);
}

function watcherOf(run: Run): Occasion["watcher"] {
  return {
    onRefused(asked): void {
      const [host, known] = [run.clean(asked), run.state.refused_hosts];
      if (known.length >= MOST_REFUSED_HOSTS && !known.includes(host)) return;
      if (!known.includes(host)) run.note({ type: "refused", host });
      run.warnOnce([refusalText(host)]);
    },
    onUnreachable: (host, reason) => run.warnOnce([unreachableText(host, reason)]),
  };
}
