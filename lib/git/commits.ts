import { tmpdir } from "node:os";
import { join } from "node:path";
import { namesAsText, remove } from "../system/files.ts";
import { ABSENT, changesBetween, type FileChange, parseChanges } from "./changes.ts";
import { entries, git, gitBytes, type GitPlace, tryGit } from "./git.ts";
import { type Origin, type Repository, shared, workBase } from "./repository.ts";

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

/** The tree that was made last. The same one is often asked for by several steps in a row. */
let made = { recipe: "", tree: "" };

/** The tree `base`, given by its hash, with these entries replaced. */
export async function treeWith(repository: Repository, base: string, replaced: TreeEntry[]): Promise<string> {
  if (replaced.length === 0) return base;
  const [input, last] = [indexInfo(replaced), made];
  // No ref may lead to it, so `git gc` may have removed it since.
  if (last.recipe === base + input && (await tryGit(shared(repository), ["cat-file", "-e", last.tree])).ok) {
    return last.tree;
  }
  const place = { ...shared(repository), index: join(tmpdir(), `gatehouse-${crypto.randomUUID()}.index`) };
  try {
    await git(place, ["read-tree", base]);
    await git(place, ["update-index", "-z", "--index-info"], { input });
    made = { recipe: base + input, tree: await git(place, ["write-tree"]) };
    return made.tree;
  } finally {
    remove(place.index);
  }
}

/** The tree `onto`, with each file that differs between `from` and `to` as `to` has it. */
export async function withChanges(repository: Repository, onto: string, from: string, to: string): Promise<string> {
  return await treeWith(repository, onto, (await changesBetween(repository, from, to)).map(entryAfter));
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

/** The entry that makes a change. */
export function entryAfter({ path, newMode, newObject }: FileChange): TreeEntry {
  return { path, mode: newMode, object: newObject };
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

/** Points `ref` at a commit that leads to each of `hashes` which names a commit or a tree, and returns that commit. */
export async function holdObjects(repository: Repository, ref: string, hashes: string[]): Promise<string> {
  const place = shared(repository);
  const input = [...new Set(hashes)].join("\n") + "\n";
  const known = await git(place, ["cat-file", "--batch-check=%(objectname) %(objecttype)"], { input });
  const ofType = (type: string): string[] => known.match(new RegExp(`^\\w+(?= ${type}$)`, "gm")) ?? [];
  const folders = ofType("tree").sort().flatMap((tree) => [Buffer.from(`40000 ${tree}\0`), Buffer.from(tree, "hex")]);
  // mktree would be plainer, but it ignores `core.fsync`, so a power cut could leave its object empty.
  const tree = await git(place, ["hash-object", "-w", "-t", "tree", "--stdin"], { input: Buffer.concat(folders) });
  const commit = await makeCommit(repository, tree, ofType("commit"), "Work");
  await setRef(repository, ref, commit);
  return commit;
}

/** The merges after `base` that lead to `head`, oldest first, each with its second parent and whether Gatehouse made it. */
export async function mergeCommits(
  repository: Repository,
  base: string,
  head: string,
): Promise<{ commit: string; theirs: string; isOwn: boolean; subject: string }[]> {
  const args = ["rev-list", "--merges", "--topo-order", "--reverse", "--format=%H %P %ae %s", head, `^${base}`, "--"];
  const { stdout } = await tryGit(shared(repository), args);
  return [...stdout.matchAll(/^(\w+) \w+ (\w+) (\S*) (.*)$/gm)].map(([, commit, theirs, author, subject]) => (
    { commit, theirs, isOwn: author === IDENTITY.GIT_AUTHOR_EMAIL, subject }
  ));
}

/** The commits of the refs below `folder`, other than the ref `except`. */
export async function tipsOf(repository: Repository, folder: string, except: string): Promise<string[]> {
  const refs = await git(shared(repository), ["for-each-ref", "--format=%(objectname) %(refname)", folder]);
  return [...refs.matchAll(/^(\w+) (.*)$/gm)].flatMap(([, commit, name]) => name === except ? [] : [commit]);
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

/** What the work was at the commit `began`, laid on `base`: the target's later commits are then no part of a diff from it. */
export async function startOn(origin: Origin, began: string, base: string): Promise<string> {
  const earlier = base === origin.base ? base : await workBase(origin, began);
  return earlier === base ? began : await withChanges(origin, base, earlier, began);
}

const FOLDER = "040000";

/** The files that differ between two trees or commits, and the folders that only the second has. */
export async function filesAndNewFolders(
  repository: Repository,
  from: string,
  to: string,
): Promise<{ files: FileChange[]; newFolders: Set<string> }> {
  const changes = from === to
    ? []
    : parseChanges(await git(shared(repository), ["diff-tree", "-r", "-t", "-z", from, to]));
  const added = changes.filter(({ oldMode, newMode }) => oldMode !== FOLDER && newMode === FOLDER);
  return {
    files: changes.filter(({ oldMode, newMode }) => oldMode !== FOLDER && newMode !== FOLDER),
    newFolders: new Set(added.map(({ path }) => path)),
  };
}

/** The path of every file in a tree or commit. */
export async function filesIn(repository: Repository, tree: string): Promise<string[]> {
  return entries(await git(shared(repository), ["ls-tree", "-r", "-z", "--name-only", "--full-tree", tree]));
}

/** The size in bytes of each of these objects, without reading them. One that is missing has no entry. */
export async function objectSizes(repository: Repository, ids: string[]): Promise<Map<string, number>> {
  if (ids.length === 0) return new Map();
  const args = ["cat-file", "--batch-check=%(objectname) %(objectsize)"];
  const listing = await git(shared(repository), args, { input: ids.join("\n") + "\n" });
  return new Map([...listing.matchAll(/^(\w+) (\d+)$/gm)].map(([, id, size]) => [id, Number(size)]));
}

/** The content of each of these objects, which must exist. */
export async function readObjects(repository: Repository, ids: string[]): Promise<Map<string, Buffer>> {
  const contents = new Map<string, Buffer>();
  if (ids.length === 0) return contents;
  const args = ["cat-file", "--batch=%(objectsize)"];
  const output = await gitBytes(shared(repository), args, { input: ids.join("\n") + "\n" });
  let at = 0;
  for (const id of ids) {
    const start = output.indexOf("\n", at) + 1;
    const end = start + Number(output.toString("latin1", at, start));
    contents.set(id, output.subarray(start, end));
    at = end + 1;
  }
  return contents;
}

/** The content of a file in a tree or commit, whatever its attributes; null if there is no such file. */
export async function fileAt(repository: Repository, tree: string, path: string): Promise<string | null> {
  const { ok, stdout } = await tryGit(shared(repository), ["cat-file", "blob", `${tree}:${path}`]);
  return ok ? stdout : null;
}

/** Whether a commit has the file at `path` as the person's checkout does. */
export async function holdsFile(repository: Repository, commit: string, path: string): Promise<boolean> {
  const [held, own] = await Promise.all([
    tryGit(shared(repository), ["rev-parse", "--verify", "--quiet", `${commit}:${path}`]),
    tryGit({ cwd: repository.root }, ["hash-object", "--", path]),
  ]);
  return held.ok && held.stdout === own.stdout;
}

/** The commits that last changed these lines of a file in the checkout at `place`, or with null any of its lines. */
export async function commitsBehind(
  place: GitPlace,
  path: string,
  range: { first: number; last: number } | null,
): Promise<Set<string>> {
  const lines = range ? ["-L", `${range.first},${range.last}`] : [];
  const args = ["blame", "--incremental", "--no-textconv", "--ignore-revs-file=", ...lines, "--", path];
  return new Set((await tryGit(place, args)).stdout.match(/^[0-9a-f]{40,64}(?= )/gm));
}
