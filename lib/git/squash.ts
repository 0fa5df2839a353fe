import { existsSync } from "node:fs";
import { join } from "node:path";
import { textOf } from "../system/files.ts";
import { ABSENT, changesBetween, isRunDocument } from "./changes.ts";
import type { Checkout } from "./checkout.ts";
import { entryBefore, treeOf, treeWith } from "./commits.ts";
import { askGit, CAREFUL, configArguments, entries, git } from "./git.ts";
import { hooksFolder, type Repository, settingsFolder, workBase } from "./repository.ts";

/** What Delivery would add to the target branch. */
export interface Deliverable {
  /** The commit of the target branch that the work builds on. */
  base: string;
  tree: string;
  /** New files that are left out because git ignores them. */
  ignored: string[];
}

const COMMIT_HOOKS = ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"];

/** The work at the commit `head`, without a run's documents and the files that git ignores. */
export async function deliverable(
  origin: Repository & { branch: string; base: string },
  worktree: Checkout,
  head: string,
): Promise<Deliverable> {
  const base = await workBase(origin, head);
  const changes = await changesBetween(origin, base, head);
  const added = changes.filter(({ path, oldMode }) => oldMode === ABSENT && !isRunDocument(path));
  const ignored = new Set(await worktree.ignored(added.map(({ path }) => path)));
  const omitted = changes.filter(({ path }) => isRunDocument(path) || ignored.has(path)).map(entryBefore);
  const tree = omitted.length === 0
    ? await treeOf(origin, head)
    : await treeWith(origin, head, omitted, worktree.dir + ".index");
  return { base, tree, ignored: [...ignored] };
}

/** Whether the person has a hook that runs when a commit is made. */
export async function hasCommitHooks(repository: Repository): Promise<boolean> {
  const folder = await hooksFolder(repository);
  const configured = await askGit(settingsFolder(repository), ["config", "-z", "--get-regexp", "^hook\\..*\\.event$"]);
  const events = entries(configured.stdout).map((entry) => entry.split("\n")[1]);
  return COMMIT_HOOKS.some((name) => events.includes(name) || existsSync(join(folder, name)));
}

/** The command that commits what is staged in `scratch` as the person would, with the message on its input. */
export async function commitCommand(scratch: Checkout): Promise<string[]> {
  const { config = [], drivers = [] } = await scratch.ordinaryPlace();
  const settings = [`core.hooksPath=${await hooksFolder(scratch.repository)}`, ...config, ...drivers, ...CAREFUL];
  return ["git", ...configArguments(settings), "commit", "--cleanup=whitespace", "--file=-"];
}

/** The hook whose failure ended a git command, if any, from the file to which `GIT_TRACE2_EVENT` pointed it. */
export function failedHookIn(trace: string): string | null {
  // The git commands that hooks run write there too, under a session id that has their parent's and a slash.
  const events = (textOf(trace) ?? "").matchAll(/"event":"child_(start|exit)","sid":"[^"/]*".*/g);
  const [start, exit] = [...events].slice(-2).map(([line]) => line);
  return exit === undefined || /"code":0\b/.test(exit) ? null : /"hook_name":"([^"]*)"/.exec(start)?.[1] ?? null;
}

/** The commit that HEAD of `scratch` is at. */
export async function scratchHead(scratch: Checkout): Promise<string> {
  return await git(await scratch.ordinaryPlace(), ["rev-parse", "--verify", "HEAD"]);
}

/** The tree that the hooks have left in `scratch`: what they staged, and what they changed in tracked files. */
export async function treeAfterHooks(scratch: Checkout): Promise<string> {
  const place = await scratch.ordinaryPlace();
  await git(place, ["add", "--update"]);
  // Gatehouse's own index must know their new files too, or those would stand in the way of a merge.
  scratch.changed();
  await scratch.snapshot();
  return await git(place, ["write-tree"]);
}

/** Gives the commit just made in `scratch` this tree instead, with the same message and the person's signature. */
export async function amendTree(scratch: Checkout, tree: string): Promise<string> {
  const place = await scratch.ordinaryPlace();
  await git(place, ["read-tree", tree]);
  await git(place, ["commit", "--quiet", "--amend", "--no-edit", "--cleanup=verbatim"]);
  return await scratchHead(scratch);
}
