import { namesAsText, remove } from "../system/files.ts";
import { ABSENT, type FileChange } from "./changes.ts";
import { git } from "./git.ts";
import { type Repository, shared } from "./repository.ts";

/** One path of a tree. The mode `ABSENT` removes it. */
export interface TreeEntry {
  path: string;
  mode: string;
  object: string;
}

const IDENTITY = {
  GIT_AUTHOR_NAME: "Gatehouse",
  GIT_AUTHOR_EMAIL: "gatehouse@localhost",
  GIT_COMMITTER_NAME: "Gatehouse",
  GIT_COMMITTER_EMAIL: "gatehouse@localhost",
};

/** A commit never changes, so its tree is asked for once. */
const trees = new Map<string, string>();

/** The tree of a commit, given by its hash. */
export async function treeOf(repository: Repository, commit: string): Promise<string> {
  const tree = trees.get(commit) ?? await git(shared(repository), ["rev-parse", "--verify", `${commit}^{tree}`]);
  trees.set(commit, tree);
  return tree;
}

/** Makes an unsigned commit in Gatehouse's own name. No ref moves. */
export async function makeCommit(
  repository: Repository,
  tree: string,
  parents: string[],
  message: string,
): Promise<string> {
  const args = ["commit-tree", "--no-gpg-sign", ...parents.flatMap((parent) => ["-p", parent]), "-m", message, tree];
  const commit = await git(shared(repository), args, { env: IDENTITY });
  trees.set(commit, tree);
  return commit;
}

/** The tree of `base` with these entries replaced. `index` is the path of a scratch file. */
export async function treeWith(
  repository: Repository,
  base: string,
  replaced: TreeEntry[],
  index: string,
): Promise<string> {
  const place = { ...shared(repository), index };
  remove(index + ".lock");
  try {
    await git(place, ["read-tree", base]);
    await git(place, ["update-index", "-z", "--index-info"], { input: indexInfo(replaced) });
    return await git(place, ["write-tree"]);
  } finally {
    remove(index);
  }
}

/** The entry that puts a file with this text at `path`, or with null removes it. */
export async function textEntry(repository: Repository, path: string, text: string | null): Promise<TreeEntry> {
  const object = await git(shared(repository), ["hash-object", "-w", "--stdin"], { input: text ?? "" });
  return { path, mode: text === null ? ABSENT : "100644", object };
}

/** The entry that puts a file with exactly these bytes at its path. */
export async function fileEntry(
  repository: Repository,
  { path, content, executable }: { path: string; content: Buffer; executable: boolean },
): Promise<TreeEntry> {
  const object = await git(shared(repository), ["hash-object", "-w", "--stdin"], { input: namesAsText(content) });
  return { path, mode: executable ? "100755" : "100644", object };
}

/** The entry that undoes a change. */
export function entryBefore({ path, oldMode, oldObject }: FileChange): TreeEntry {
  return { path, mode: oldMode, object: oldObject };
}

/** Entries as the input of `update-index -z --index-info`. */
export function indexInfo(list: TreeEntry[]): string {
  return list.map(({ path, mode, object }) => `${mode} ${object}\t${path}\0`).join("");
}

/** Points one of a run's own refs at a commit. */
export async function setRef(repository: Repository, ref: string, commit: string): Promise<void> {
  await git(shared(repository), ["update-ref", "--no-deref", ref, commit], { env: IDENTITY });
}

/** Keeps a commit under the next free ref named `PREFIX-N`, unless the last one has the same files. Returns that ref. */
export async function keepUnderRef(repository: Repository, prefix: string, commit: string): Promise<string> {
  const args = ["for-each-ref", "--sort=-version:refname", "--count=1", "--format=%(refname) %(tree)", `${prefix}-*`];
  const [last, tree] = (await git(shared(repository), args)).split(" ");
  if (tree === await treeOf(repository, commit)) return last;
  const ref = `${prefix}-${Number(last.slice(prefix.length + 1)) + 1}`;
  await setRef(repository, ref, commit);
  return ref;
}

/** Deletes the refs with these names, and those below them. */
export async function deleteRefs(repository: Repository, names: string[]): Promise<void> {
  // Without a name, git would list every ref.
  if (names.length === 0) return;
  const commands = await git(shared(repository), ["for-each-ref", "--format=delete %(refname)", ...names]);
  if (commands !== "") {
    await git(shared(repository), ["update-ref", "--no-deref", "--stdin"], { input: commands + "\n" });
  }
}
