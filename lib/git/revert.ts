import { lstatSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { GatehouseError } from "../errors.ts";
import { type LineChange, revertChanges } from "../text/line_changes.ts";
import { GITLINK } from "./changes.ts";
import type { ChangedFile, Version } from "./comparison.ts";
import { git, gitBytes, type GitPlace, tryGit } from "./git.ts";

/**
 * Takes back some of a file's changes in the checkout at `place`, or with null all of them. It refuses if the file is
 * no longer as `file` has it. Calling the result undoes it, on the same condition.
 */
export async function revertFile(
  place: GitPlace,
  { path, before, after }: ChangedFile,
  changes: readonly LineChange[] | null,
): Promise<() => Promise<void>> {
  if (before?.mode === GITLINK || after?.mode === GITLINK) {
    throw new GatehouseError(`${path} is a submodule. Change it in a shell.`);
  }
  let wanted = before;
  const kept = after ?? before;
  if (changes !== null && kept !== null) {
    const text = revertChanges(await contentOf(place, before), await contentOf(place, after), changes);
    const input = Buffer.from(text, "latin1");
    wanted = { ...kept, object: await git(place, ["hash-object", "-w", "--stdin"], { input }) };
  }
  await replace(place, path, after, wanted);
  return () => replace(place, path, wanted, after);
}

/** Each byte is one character, so that a file in any encoding comes back as it was. */
async function contentOf(place: GitPlace, version: Version | null): Promise<string> {
  return version ? (await gitBytes(place, ["cat-file", "blob", version.object])).toString("latin1") : "";
}

/** Git does the writing, from an index that holds only this file, so its line endings and filters apply. */
async function replace(checkout: GitPlace, path: string, from: Version | null, to: Version | null): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "gatehouse-"));
  const place = { ...checkout, index: join(folder, "index") };
  const treeWith = async (version: Version | null): Promise<string> => {
    rmSync(place.index, { force: true });
    const input = version ? `${version.mode} ${version.object}\t${version.path}\0` : "";
    await git(place, ["update-index", "-z", "--index-info"], { input });
    return await git(place, ["write-tree"]);
  };
  try {
    const [toTree, fromTree] = [await treeWith(to), await treeWith(from)];
    const isTaken = to && to.path !== from?.path && lstatSync(join(place.cwd, to.path), { throwIfNoEntry: false });
    if (isTaken || !(await tryGit(place, ["update-index", "--refresh"])).ok) {
      throw new GatehouseError(`${path} has changed since it was shown, so it was left as it is.`);
    }
    await git(place, ["read-tree", "-m", "-u", fromTree, toTree]);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
