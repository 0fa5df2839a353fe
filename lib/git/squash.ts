import { existsSync } from "node:fs";
import { join } from "node:path";
import { textOf } from "../system/files.ts";
import { ABSENT, changesBetween, isRunDocument } from "./changes.ts";
import type { Checkout } from "./checkout.ts";
import { entryBefore, treeWith } from "./commits.ts";
import { askGit, CAREFUL, configArguments, entries, git, withoutHooks } from "./git.ts";
import { hooksFolder, type Repository, settingsFolder } from "./repository.ts";

const COMMIT_HOOKS = ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"];

/** What of `tree` would land on `base`: neither a run's documents, nor the new files that git ignores in `checkout`. */
export async function landingTree(checkout: Checkout, base: string, tree: string): Promise<string> {
  const changes = await changesBetween(checkout.repository, base, tree);
  const added = changes.filter(({ path, oldMode }) => oldMode === ABSENT && !isRunDocument(path));
  const ignored = new Set(await checkout.ignored(added.map(({ path }) => path)));
  const omitted = changes.filter(({ path }) => isRunDocument(path) || ignored.has(path)).map(entryBefore);
  return await treeWith(checkout.repository, tree, omitted);
}

/** Whether the person has a hook that runs when a commit is made. */
export async function hasCommitHooks(repository: Repository): Promise<boolean> {
  const folder = await hooksFolder(repository);
  const configured = await askGit(settingsFolder(repository), ["config", "-z", "--get-regexp", "^hook\\..*\\.event$"]);
  const events = entries(configured.stdout).map((entry) => entry.split("\n")[1]);
  return COMMIT_HOOKS.some((name) => events.includes(name) || existsSync(join(folder, name)));
}

/** The command that commits what is staged in `scratch` as the person would, with the message on its input. */
export async function commitCommand(scratch: Checkout, hasHooks: boolean): Promise<string[]> {
  const place = await scratch.ordinaryPlace();
  const { config = [], drivers = [] } = place;
  const hooks = hasHooks ? [`core.hooksPath=${await hooksFolder(scratch.repository)}`] : withoutHooks(place);
  const settings = [...hooks, ...config, ...drivers, ...CAREFUL];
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

/** Makes `scratch` ready to commit `tree` on `parent`. */
export async function stageOn(scratch: Checkout, parent: string, tree: string): Promise<void> {
  const place = await scratch.ordinaryPlace();
  await git(place, ["update-ref", "--no-deref", "HEAD", parent]);
  await git(place, ["read-tree", "--reset", "-u", tree]);
}
