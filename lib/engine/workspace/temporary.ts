import { spawn } from "node:child_process";
import { existsSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Change } from "../../evidence/report.ts";
import { changesBetween, sourceDiffers } from "../../git/changes.ts";
import type { Checkout } from "../../git/checkout.ts";
import { entryAfter, makeCommit, treeOf } from "../../git/commits.ts";
import type { Sides } from "../../git/merging.ts";
import { deliveryFolder, workFolder } from "../../store/folders.ts";
import { remove } from "../../system/files.ts";
import type { CheckoutUse } from "../../verify/check.ts";
import type { Run } from "../run.ts";
import { conceal } from "../shell.ts";
import { needsSetUp, setUp, tearDown } from "./setup.ts";

// Checkouts that hold nobody's work. Setting one up can take minutes, so it is kept for the next check of the same source.

/** A checkout that has been set up for `tree`, and that is not in use. */
interface Spare {
  checkout: Checkout;
  tree: string;
  /** Its files straight after set-up, which may have changed tracked ones. */
  ready: string;
  /** The ignored files and folders that it had then. */
  installed: string[];
  /** It has held sealed files, and what was compiled from them may still be there. */
  isSealed: boolean;
  isMutated: boolean;
}

/** One for the change and one for its base, or one for each of a few competing builders. */
const MOST_SPARES = 3;

const spares = new WeakMap<Run, Spare[]>();

/** Does `work` in a checkout that holds nothing but `tree` and what set-up makes of it. Throws `SetupFailure`. */
export async function temporary<T>(
  run: Run,
  change: Pick<Change, "base" | "tree">,
  { owner, to }: CheckoutUse,
  work: (checkout: Checkout) => Promise<T>,
): Promise<T> {
  const spare = await takeSpare(run, change.tree, to);
  const checkout = spare?.checkout ?? await newCheckout(run, change);
  let kept: Spare | undefined;
  try {
    if (spare) {
      await checkout.restore(spare.ready);
      // What an earlier check has left could make this one pass. Mutants keep it, so that they compile quickly.
      const left = to === "mutate" ? [] : await checkout.ignoredPaths();
      for (const path of new Set(left).difference(new Set(spare.installed))) remove(join(checkout.dir, path));
      await checkout.overlay((await changesBetween(checkout.repository, spare.tree, change.tree)).map(entryAfter));
    } else {
      const donor = await takeDonor(run, change);
      try {
        if (donor) await tearDown(run, donor);
        await checkout.create(donor);
      } finally {
        if (donor) await dispose(run, donor);
      }
      if (to === "read") return await work(checkout);
      await setUp(run, checkout, owner.step);
    }
    const { tree, ready, installed } = spare ?? {
      tree: change.tree,
      ready: needsSetUp(run) ? await checkout.snapshot() : change.tree,
      installed: needsSetUp(run) ? await checkout.ignoredPaths() : [],
    };
    if (to === "sealed" || to === "mutate") conceal(checkout);
    const result = await work(checkout);
    kept = {
      checkout,
      tree,
      ready,
      installed,
      isSealed: spare?.isSealed || to === "sealed" || to === "mutate",
      isMutated: to === "mutate",
    };
    return result;
  } finally {
    const idle = sparesOf(run);
    if (kept) idle.push(kept);
    const gone = kept ? idle.splice(0, idle.length - MOST_SPARES).map(({ checkout }) => checkout) : [checkout];
    for (const checkout of gone) await dispose(run, checkout);
  }
}

/** Removes the checkouts that are kept for later checks: all of them, or those that have held sealed files. */
export async function releaseSpares(run: Run, which: "all" | "sealed" = "all"): Promise<void> {
  const idle = sparesOf(run);
  const gone = idle.filter(({ isSealed }) => which === "all" || isSealed);
  idle.splice(0, idle.length, ...idle.filter((spare) => !gone.includes(spare)));
  for (const { checkout, isSealed } of gone) {
    await dispose(run, checkout, { waits: isSealed || !run.state.repository.review });
  }
}

/** Applies what changed from `base` to `theirs` to the commit `ours`. Gives the tree, or the paths that conflict. */
export async function mergeTrees(run: Run, { base, ours, theirs }: Sides): ReturnType<Checkout["merge"]> {
  const checkout = await newCheckout(run, { base: ours, tree: await treeOf(run.state.repository, ours) });
  try {
    await checkout.create();
    return await checkout.merge(base, ours, theirs);
  } finally {
    await dispose(run, checkout);
  }
}

/** Does `use` in a worktree of the person's repository at `commit`, detached or on `branch`, and removes that afterwards. */
export async function withScratch<T>(
  run: Run,
  commit: string,
  use: (scratch: Checkout) => Promise<T>,
  branch: string | null = null,
): Promise<T> {
  const scratch = run.checkout(deliveryFolder(run.dir), () => commit, { branch });
  try {
    await scratch.create();
    return await use(scratch);
  } finally {
    await tearDown(run, scratch);
    await scratch.remove();
  }
}

/** The folder of the throw-away checkouts. What a crash leaves there may hold sealed files. */
export function copiesFolder({ dir }: Run): string {
  return join(workFolder(dir), ".copies");
}

/** The run's own documents play no part in set-up, so a spare will do if only those differ. */
async function takeSpare(run: Run, tree: string, to: CheckoutUse["to"]): Promise<Spare | undefined> {
  const idle = sparesOf(run);
  const usable = idle.filter(({ isSealed, isMutated }) =>
    to === "mutate" || (!isMutated && (!isSealed || to !== "run"))
  );
  for (const spare of usable.sort((a, b) => Number(b.isMutated) - Number(a.isMutated))) {
    const fits = !await sourceDiffers(run.state.repository, spare.tree, tree);
    if (fits && idle.includes(spare)) return idle.splice(idle.indexOf(spare), 1)[0];
  }
}

/** A review is done with its base once that has been tested, so the change can have that checkout's files. */
async function takeDonor(run: Run, { base, tree }: Pick<Change, "base" | "tree">): Promise<Checkout | undefined> {
  const { repository } = run.state;
  if (!repository.review) return;
  const [idle, untouched] = [sparesOf(run), await treeOf(repository, base)];
  const spare = idle.find((spare) => spare.tree === untouched && !spare.isSealed);
  if (!spare || existsSync(join(spare.checkout.dir, ".gitmodules"))) return;
  // Attributes say how the other files are written.
  const changes = await changesBetween(repository, untouched, tree);
  if (changes.some(({ path }) => basename(path) === ".gitattributes") || !idle.includes(spare)) return;
  return idle.splice(idle.indexOf(spare), 1)[0].checkout;
}

async function newCheckout(run: Run, { base, tree }: Pick<Change, "base" | "tree">): Promise<Checkout> {
  const { repository } = run.state;
  const commit = tree === await treeOf(repository, base) ? base : await makeCommit(repository, tree, [base], "Change");
  return run.checkout(join(copiesFolder(run), `.${crypto.randomUUID().slice(0, 8)}`, "copy"), () => commit);
}

async function dispose(run: Run, checkout: Checkout, { waits = true } = {}): Promise<void> {
  await tearDown(run, checkout);
  const folder = dirname(checkout.dir);
  const aside = `${folder}.gone`;
  if (!waits && existsSync(checkout.dir)) {
    // A large checkout takes seconds to delete. Whoever locks the run next removes what is left.
    renameSync(checkout.dir, aside);
    spawn("rm", ["-rf", "--", aside], { cwd: "/", detached: true, stdio: "ignore" }).on("error", () => {}).unref();
  }
  await checkout.remove();
  remove(folder);
}

function sparesOf(run: Run): Spare[] {
  if (!spares.has(run)) spares.set(run, []);
  return spares.get(run)!;
}
