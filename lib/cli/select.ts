import { mergeabilityOf } from "../engine/delivery/update.ts";
import { UsageError } from "../errors.ts";
import { deliveredBy } from "../git/branches.ts";
import { type DiffStat, diffStat, isRunDocument } from "../git/changes.ts";
import { conflictsOf } from "../git/merging.ts";
import { branchTip, findRepository, isAncestor, workBase } from "../git/repository.ts";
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

type Extras = { base?: string; size?: DiffStat; outlook?: Mergeability };

/**
 * For lists: the size and mergeability of waiting runs, and which of them conflict with each other. git is asked again
 * only when a run's head or its target moves.
 */
export class Overview {
  readonly #known = new Map<string, Extras & { head: string; tip: string | null }>();
  /** By the heads of two runs, the paths at which they conflict. */
  readonly #conflicts = new Map<string, string[]>();
  #asking: Promise<void> | null = null;

  /** The runs, with what has been learnt of them so far. */
  listed(runs: RunStatus[]): ListedRun[] {
    return runs.map((run) => {
      const known = this.#known.get(run.run_dir);
      if (!run.waiting || known?.head !== run.head) return run;
      const conflicts_with = runs.flatMap((other) => {
        const paths = other.waiting && this.#conflicts.get(pairOf(run, other));
        return paths?.length ? [{ run_id: other.run_id, paths }] : [];
      });
      return { ...run, size: known.size, conflicts_with, delivery: { ...run.delivery, outlook: known.outlook } };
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
    for (const same of byBranch.values()) {
      for (const [index, run] of same.entries()) {
        for (const other of same.slice(index + 1)) {
          if (this.#conflicts.has(pairOf(run, other))) continue;
          const [a, b] = [run, other].map((it) => ({ ...it, ...this.#known.get(it.run_dir) }));
          this.#conflicts.set(pairOf(run, other), await conflictsBetween(a, b).catch(() => []));
        }
      }
    }
  }
}

function pairOf(...runs: RunStatus[]): string {
  return runs.map(({ run_id, head }) => `${run_id} ${head}`).sort().join();
}

/** The paths at which the work of two runs conflicts. git is asked only if both have touched a path. */
async function conflictsBetween(a: RunStatus & Extras, b: RunStatus & Extras): Promise<string[]> {
  const [ofA, ofB] = [a, b].map(({ size }) => new Set(size?.paths));
  // A file also conflicts with a folder of its name.
  const meets = (own: Set<string>, other: Set<string>): boolean =>
    [...own].some((path) => path.split("/").some((_, end, parts) => other.has(parts.slice(0, end + 1).join("/"))));
  if (!a.base || !b.base || !(meets(ofA, ofB) || meets(ofB, ofA))) return [];
  const { repository } = a;
  const isSameBase = a.base === b.base;
  const [older, newer] = isSameBase || await isAncestor(repository, a.base, b.base) ? [a, b] : [b, a];
  const paths = await conflictsOf(repository, { base: older.base ?? a.base, ours: older.head, theirs: newer.head });
  // The newer run also holds what the target has gained meanwhile, and a conflict with that is not its doing.
  const withTarget = isSameBase ? [] : older.outlook?.conflicts ?? [];
  return (paths ?? []).filter((path) => !isRunDocument(path) && !withTarget.includes(path));
}

async function extrasOf(run: RunStatus): Promise<Extras> {
  const { repository, head } = run;
  const base = await workBase(repository, head);
  const [outlook, size] = await Promise.all([
    mergeabilityOf(run),
    diffStat(repository, base, head, (path) => !isRunDocument(path)),
  ]);
  return { base, outlook, size };
}
