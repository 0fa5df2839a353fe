import { constants, copyFileSync, existsSync, mkdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { resolveInside } from "../../contracts/workspace_file.ts";
import { describeError, errorCode } from "../../errors.ts";
import { deliverable } from "../../git/deliver.ts";
import { UnreadableError } from "../../text/decode.ts";
import { declaredFiles } from "../artifacts.ts";
import { archiveFolder } from "../places.ts";
import type { Run } from "../run.ts";

/** Copies every declared artifact to the run's folder, and those that git ignores to the checkout too. */
export function archive(run: Run): void {
  const { state, worktree } = run;
  if (!worktree.exists()) return;
  const declared = declaredFiles(run, state.phases);
  const ignored = new Set([...worktree.ignored(declared), ...deliverable(state, worktree).ignored]);
  for (const path of new Set([...declared, ...ignored])) {
    const source = regularFile(worktree.dir, path);
    if (source === null) continue;
    const kept = join(archiveFolder(state.run_dir), path);
    copy(source, kept);
    if (!ignored.has(path) || !existsSync(state.repository.root)) continue;
    try {
      copy(source, join(state.repository.root, path), constants.COPYFILE_EXCL);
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

function copy(source: string, target: string, mode?: number): void {
  mkdirSync(dirname(target), { recursive: true });
  copyFileSync(source, target, mode);
}
