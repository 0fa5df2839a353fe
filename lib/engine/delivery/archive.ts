import { constants, existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { resolveInside } from "../../contracts/workspace_file.ts";
import { describeError, errorCode } from "../../errors.ts";
import { deliverable } from "../../git/squash.ts";
import { archiveFolder } from "../../store/folders.ts";
import { copyDurably } from "../../system/files.ts";
import { UnreadableError } from "../../text/decode.ts";
import { declaredFiles } from "../artifacts.ts";
import { keepUncommitted } from "../checkouts.ts";
import type { Run } from "../run.ts";
import { currentTree } from "../worktree.ts";

/**
 * Copies every declared artifact to the run's folder, and those that git ignores to the person's checkout too. Other
 * files that were written and not committed are kept in the run's folder.
 */
export async function archive(run: Run): Promise<void> {
  const { state: { repository, head }, worktree } = run;
  if (!worktree.exists()) return;
  await currentTree(run);
  keepUncommitted(run, worktree);
  const declared = declaredFiles(run, run.plan.phases, worktree.dir);
  const ignored = new Set([
    ...await worktree.ignored(declared),
    ...(await deliverable(repository, worktree, head)).ignored,
  ]);
  for (const path of new Set([...declared, ...ignored])) {
    const source = regularFile(worktree.dir, path);
    if (source === null) continue;
    const kept = join(archiveFolder(run.dir), path);
    copyDurably(source, kept);
    if (!ignored.has(path) || !existsSync(repository.root)) continue;
    try {
      copyDurably(source, join(repository.root, path), constants.COPYFILE_EXCL);
    } catch (error) {
      const why = errorCode(error) === "EEXIST" ? "it is already there" : describeError(error);
      run.notice("warning", `${path} was not copied to your checkout (${why}). The run's own is ${kept}`);
    }
  }
}

function regularFile(root: string, path: string): string | null {
  try {
    const real = resolveInside(root, path);
    return statSync(real).isFile() ? real : null;
  } catch (error) {
    if (error instanceof UnreadableError) return null;
    throw error;
  }
}
