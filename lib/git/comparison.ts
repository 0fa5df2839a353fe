import { lstatSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { GatehouseError } from "../errors.ts";
import { type LineChange, lineChanges, revertChanges, splitLines } from "../text/line_changes.ts";
import { ABSENT, GITLINK, isRunDocument } from "./changes.ts";
import { entries, git, gitBytes, type GitOptions, type GitPlace, tryGit } from "./git.ts";

/** One side of a changed file. */
interface Version {
  path: string;
  mode: string;
  object: string;
  /** In bytes. */
  size: number;
}

/** A file that differs between two trees. A side is null where the file is absent, and has another path if it moved. */
export interface ChangedFile {
  path: string;
  before: Version | null;
  after: Version | null;
}

/** The lines that a change adds and removes. */
export interface LineCounts {
  added: number;
  removed: number;
}

/** Both texts of a changed file, and where they differ. `heading` names the function that a change is in. */
export interface FileDiff {
  before: string;
  after: string;
  changes: (LineChange & { heading?: string })[];
}

/** A larger file is listed, but neither read nor counted. */
export const LARGEST_COMPARED = 8 << 20;

const PATCH_LINE = /\n(?:index (\w+\.\.\w+)|@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@ ?([^\n]*))/g;

/** The difference between two trees. Listing it reads no more than it must, and each file is read when it is wanted. */
export class Comparison {
  readonly #place: GitPlace;
  readonly #trees: [from: string, to: string];
  readonly #sourceOnly: boolean;

  /** With `sourceOnly`, a run's own documents are left out. */
  constructor(place: GitPlace, from: string, to: string, sourceOnly: boolean) {
    this.#place = { ...place, config: [...place.config ?? [], `core.bigFileThreshold=${LARGEST_COMPARED}`] };
    this.#trees = [from, to];
    this.#sourceOnly = sourceOnly;
  }

  /** The files that differ. */
  async files(): Promise<ChangedFile[]> {
    const fields = entries(await git(this.#place, this.#diff("-z", "--raw")));
    const files: ChangedFile[] = [];
    for (let index = 0; index < fields.length;) {
      const [oldMode, newMode, oldObject, newObject, status] = fields[index++].slice(1).split(" ");
      const oldPath = fields[index++];
      const path = status.startsWith("R") ? fields[index++] : oldPath;
      const before = oldMode === ABSENT ? null : { path: oldPath, mode: oldMode, object: oldObject, size: 0 };
      const after = newMode === ABSENT ? null : { path, mode: newMode, object: newObject, size: 0 };
      if (!this.#sourceOnly || !isRunDocument(path)) files.push({ path, before, after });
    }
    const blobs = blobsOf(files);
    const sizes = (await git(this.#place, ["cat-file", "--batch-check=%(objectsize)"], objectList(blobs))).split("\n");
    blobs.forEach((version, index) => version.size = Number(sizes[index]));
    return files;
  }

  /** By path, the lines added and removed. Binary and very large files are left out. */
  async counts(): Promise<Map<string, LineCounts>> {
    const fields = entries(await git(this.#place, this.#diff("-z", "--numstat")));
    const counts = new Map<string, LineCounts>();
    for (let index = 0; index < fields.length; index++) {
      const [added, removed, ...name] = fields[index].split("\t");
      const path = name.join("\t") || fields[index += 2];
      if (added !== "-") counts.set(path, { added: Number(added), removed: Number(removed) });
    }
    return counts;
  }

  /** The diff of each of these files. A submodule's text is its commit. */
  async read(files: readonly ChangedFile[]): Promise<FileDiff[]> {
    const blobs = blobsOf(files);
    const [output, patches] = await Promise.all([
      gitBytes(this.#place, ["cat-file", "--batch"], objectList(blobs)),
      this.#changes(files),
    ]);
    let end = -1;
    const texts = new Map(blobs.map((blob) => {
      const start = output.indexOf("\n", end + 1) + 1;
      return [blob, output.toString("utf8", start, end = start + blob.size)];
    }));
    const textOf = (version: Version | null): string =>
      version === null ? "" : texts.get(version) ?? `Subproject commit ${version.object}\n`;
    return files.map((file) => {
      const [before, after] = [textOf(file.before), textOf(file.after)];
      const changes = patches.get(`${file.before?.object}..${file.after?.object}`) ??
        (before === after ? [] : lineChanges(splitLines(before), splitLines(after)));
      return { before, after, changes };
    });
  }

  /** By "old..new" object ids, where git finds those files to differ. No attribute can make it pass one over. */
  async #changes(files: readonly ChangedFile[]): Promise<Map<string, FileDiff["changes"]>> {
    const paths = files.flatMap(({ before, after }) => before && after ? [before.path, after.path] : []);
    const found = new Map<string, FileDiff["changes"]>();
    if (paths.length === 0) return found;
    const pathspecs = [...new Set(paths)].map((path) => `:(top,literal)${path}`);
    const args = [...this.#diff("--patch", "--unified=0", "--full-index", "--text"), "--", ...pathspecs];
    // This variable would outrank the command line.
    const patch = (await gitBytes(this.#place, args, { env: { GIT_DIFF_OPTS: "" } })).toString();
    let changes: FileDiff["changes"] = [];
    for (const [, objects, oldLine, oldCount, newLine, newCount, heading] of patch.matchAll(PATCH_LINE)) {
      if (objects !== undefined) found.set(objects, changes = []);
      else {
        const [[oldStart, oldEnd], [newStart, newEnd]] = [extent(oldLine, oldCount), extent(newLine, newCount)];
        changes.push({ oldStart, oldEnd, newStart, newEnd, heading });
      }
    }
    return found;
  }

  #diff(...options: string[]): string[] {
    return ["diff-tree", "-r", "-M", "--ignore-submodules=none", ...options, ...this.#trees];
  }
}

function objectList(blobs: readonly Version[]): GitOptions {
  return { input: blobs.map(({ object }) => object + "\n").join("") };
}

function blobsOf(files: readonly ChangedFile[]): Version[] {
  return files.flatMap(({ before, after }) => [before, after]).flatMap((it) => it && it.mode !== GITLINK ? [it] : []);
}

/** A side of a hunk's header as indexes. An empty side is named by the line before it. */
function extent(line: string, count: string = "1"): [start: number, end: number] {
  const start = Number(line) - Number(count !== "0");
  return [start, start + Number(count)];
}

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
