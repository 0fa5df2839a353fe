import { isRunDocument } from "../../git/changes.ts";

/** A file's place in the tree, and the folders that open just before it. */
export interface Branch {
  name: string;
  depth: number;
  folders: { name: string; depth: number }[];
}

/** Orders paths as the tree lists them: a folder's subfolders before its files, and a run's own documents last. */
export function inTreeOrder<File extends { path: string }>(files: readonly File[]): File[] {
  const keyOf = (path: string): string => {
    const names = path.split("/");
    return Number(isRunDocument(path)) + names.map((name, at) => Number(at === names.length - 1) + name).join("\0");
  };
  return files.map((file) => ({ file, key: keyOf(file.path) })).sort((a, b) => a.key < b.key ? -1 : 1).map(({ file }) =>
    file
  );
}

/** The tree of paths that are in that order. A folder that holds only one other folder shares its row. */
export function fileTree(paths: readonly string[]): Branch[] {
  const children = new Map<string, Set<string>>();
  for (const names of paths.map((path) => path.split("/"))) {
    for (let depth = 1; depth < names.length; depth++) {
      const folder = names.slice(0, depth).join("/");
      children.set(folder, (children.get(folder) ?? new Set()).add(names[depth]));
    }
  }
  const listed = new Set<string>();
  return paths.map((path) => {
    const names = path.split("/");
    const folders: Branch["folders"] = [];
    let [depth, start] = [0, 0];
    for (let end = 1; end < names.length; end++) {
      const folder = names.slice(0, end).join("/");
      if (end < names.length - 1 && children.get(folder)?.size === 1) continue;
      if (!listed.has(folder)) folders.push({ name: names.slice(start, end).join("/"), depth });
      listed.add(folder);
      [depth, start] = [depth + 1, end];
    }
    return { name: names[names.length - 1], depth, folders };
  });
}
