import { mergeabilityOf } from "../engine/delivery/update.ts";
import { UsageError } from "../errors.ts";
import { deliveredBy } from "../git/branches.ts";
import { type DiffStat, diffStat, isRunDocument } from "../git/changes.ts";
import { branchTip, findRepository, workBase } from "../git/repository.ts";
import type { Mergeability } from "../run/delivery.ts";
import type { RunStatus } from "../run/status.ts";
import { defaultRun, findRun, runsNamed } from "../store/catalog.ts";
import { observeStatus } from "../store/run_files.ts";
import type { ListedRun } from "../ui/status/run_handle.ts";
import type { RunOptions } from "./output.ts";

/** The folder of the run that `--run` names or that delivered the commit it names, else of the repository's default one. */
export async function selectRun({ run }: RunOptions): Promise<string> {
  if (run === undefined) return defaultRun((await findRepository(process.cwd())).git_dir);
  if (runsNamed(run).length > 0) return findRun(run);
  const repository = await findRepository(process.cwd()).catch(() => null);
  const delivered = repository && await deliveredBy(repository, run);
  if (delivered === null) return findRun(run);
  if (delivered === "") throw new UsageError(`No run has delivered the commit "${run}".`);
  return findRun(delivered);
}

/** The status of that run. */
export async function selectedStatus(options: RunOptions): Promise<RunStatus> {
  return observeStatus(await selectRun(options));
}

type Extras = { size?: DiffStat; outlook?: Mergeability };

/** The size and mergeability of waiting runs, for lists. git is asked again only when a run's head or its target moves. */
export class Overview {
  readonly #known = new Map<string, Extras & { head: string; tip: string | null }>();
  #asking: Promise<void> | null = null;

  /** The runs, with what has been learnt of them so far. */
  listed(runs: RunStatus[]): ListedRun[] {
    return runs.map((run) => {
      const known = this.#known.get(run.run_dir);
      if (!run.waiting || known?.head !== run.head) return run;
      return { ...run, size: known.size, delivery: { ...run.delivery, outlook: known.outlook } };
    });
  }

  /** Asks git, unless a refresh is already under way. It takes no lock, and never fails. */
  refresh(runs: RunStatus[]): Promise<void> {
    return this.#asking ??= this.#ask(runs.filter(({ waiting }) => waiting)).finally(() => this.#asking = null);
  }

  async #ask(runs: RunStatus[]): Promise<void> {
    const byBranch = Map.groupBy(runs, ({ repository }) => `${repository.git_dir}\0${repository.branch}`);
    for (const same of byBranch.values()) {
      const { repository } = same[0];
      const tip = await branchTip(repository, repository.branch).catch(() => null);
      for (const run of same) {
        const [{ head, run_dir }, known] = [run, this.#known.get(run.run_dir)];
        if (known?.head === head && known.tip === tip) continue;
        // A run whose repository is gone or damaged is still listed.
        this.#known.set(run_dir, { head, tip, ...await extrasOf(run).catch(() => ({})) });
      }
    }
  }
}

async function extrasOf(run: RunStatus): Promise<Extras> {
  const { repository, head } = run;
  const [outlook, size] = await Promise.all([
    mergeabilityOf(run),
    workBase(repository, head).then((base) => diffStat(repository, base, head, (path) => !isRunDocument(path))),
  ]);
  return { outlook, size };
}
