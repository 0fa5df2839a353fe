import { join } from "node:path";
import { flushPaths, remove, statOf, textOf } from "../system/files.ts";
import { oneLine } from "../text/sanitize.ts";
import { askGit, CAREFUL, configArguments, entries, git, tryGit } from "./git.ts";
import { Obstacle } from "./landing.ts";
import { branchTip, type Repository, resolveCommit, settingsFolder, shared } from "./repository.ts";

/** Whether git takes `name` for the name of a branch, and for nothing else. */
export async function isBranchName(repository: Repository, name: string): Promise<boolean> {
  if (/^(-|refs\/|HEAD$|@$)/.test(name)) return false;
  return (await tryGit(shared(repository), ["check-ref-format", `refs/heads/${name}`])).ok;
}

/** A text that changes whenever the branch moves. It is cheap enough to poll, since it starts no git. */
export function branchStamp({ git_dir }: Repository, branch: string): string {
  return [`refs/heads/${branch}`, "packed-refs", "reftable/tables.list"].map((path) => statOf(join(git_dir, path)))
    .map((stat) => `${stat?.ino} ${stat?.mtimeMs}`).join(" ");
}

/** The names of the repository's remotes. */
export async function remotesOf(repository: Repository): Promise<string[]> {
  return (await askGit(settingsFolder(repository), ["remote"])).stdout.split("\n").filter(Boolean);
}

/** The tip of a remote's branch as it was last fetched or pushed; null if none is known. */
export function remoteTip(repository: Repository, remote: string, branch: string): Promise<string | null> {
  return resolveCommit(shared(repository), `refs/remotes/${remote}/${branch}`);
}

/** Makes a new branch at `commit`, on disk. One that is there already is never moved: that throws `Obstacle`. */
export async function createBranch(repository: Repository, name: string, commit: string): Promise<void> {
  const ref = `refs/heads/${name}`;
  // A lock that holds this very commit was left by an earlier try.
  const lock = join(repository.git_dir, `${ref}.lock`);
  if (textOf(lock) === commit + "\n") remove(lock);
  const { ok, stderr } = await tryGit(shared(repository), ["update-ref", "-m", "gatehouse: delivery", ref, commit, ""]);
  if (!ok && await branchTip(repository, name) !== commit) {
    throw new Obstacle(`git would not make the branch ${name}: ${stderr.trim()}`);
  }
  flushPaths(repository.git_dir, [ref, `logs/${ref}`]);
}

/**
 * The command that gives a remote `commit` as a new branch. The empty lease means "only if there is no such branch", so
 * it can neither overwrite one nor, as a plain push would, fast-forward it. A remote that has the commit there accepts.
 * Unless the branch `isNew`, it is a plain push, which only ever fast-forwards.
 */
export function pushCommand(remote: string, branch: string, commit: string, isNew: boolean): string[] {
  const ref = `refs/heads/${branch}`;
  const options = ["--no-follow-tags", ...isNew ? [`--force-with-lease=${ref}:`] : []];
  return ["git", ...configArguments(CAREFUL), "push", ...options, "--", remote, `${commit}:${ref}`];
}

/** Makes a branch track the one of the same name on `remote`, where git can. */
export async function track(repository: Repository, branch: string, remote: string): Promise<void> {
  await tryGit(shared(repository), ["branch", `--set-upstream-to=refs/remotes/${remote}/${branch}`, branch]);
}

/** A branch's upstream as it was last fetched, and how many commits it has that the branch lacks; null if it has none. */
export async function upstreamOf(
  repository: Repository,
  branch: string,
): Promise<{ name: string; behind: number } | null> {
  const args = ["for-each-ref", "--format=%(upstream:short) %(upstream:track)", `refs/heads/${branch}`];
  const [name, ...distance] = (await git(shared(repository), args)).split(" ");
  return name === "" ? null : { name, behind: Number(/behind (\d+)/.exec(distance.join(" "))?.[1] ?? 0) };
}

/**
 * A commit since `base` whose message has this line, and a local or remote-tracking branch that holds it. The runs' own
 * branches do not count. `line` must hold nothing that is special in a regular expression.
 */
export async function findOnBranches(
  repository: Repository,
  line: string,
  base: string,
): Promise<{ commit: string; branch: string } | null> {
  const found = await git(shared(repository), [
    "log",
    "-1",
    "--no-show-signature",
    "--format=%H %S",
    "--extended-regexp",
    `--grep=^[[:space:]]*${line}[[:space:]]*$`,
    "--exclude=gatehouse/*",
    "--branches",
    "--exclude=*/HEAD",
    "--remotes",
    `^${base}`,
    "--",
  ]);
  const [commit, branch] = found.split(" ");
  return found === "" ? null : { commit, branch };
}

/**
 * The commits up to `tip` that a push to `remote` would publish, newest first, each as its short hash and subject. It goes
 * by what was last fetched or pushed, and by the commits in `published`.
 * Other people's commits that came from another remote, as in a fork, do not count.
 */
export async function unpushedCommits(
  repository: Repository,
  tip: string,
  remote: string,
  published: string[] = [],
): Promise<string[]> {
  const place = shared(repository);
  const range = [tip, "--ignore-missing", "--not", `--remotes=${remote}`, ...published, "--"];
  const [missing, local, email] = await Promise.all([
    git(place, ["log", "-z", "--no-show-signature", "--format=%H %ae%n%s", ...range]),
    git(place, ["rev-list", tip, "--not", "--remotes", "--"]),
    askGit(settingsFolder(repository), ["config", "user.email"]),
  ]);
  const onNoRemote = new Set(local.split("\n"));
  return entries(missing).flatMap((entry) => {
    const [header, subject] = entry.split("\n");
    const [hash, author] = header.split(" ");
    return onNoRemote.has(hash) || author === email.stdout.trim()
      ? `${hash.slice(0, 7)} "${oneLine(subject, 50)}"`
      : [];
  });
}

/** The id of the run in the trailer of the commit `name`. It is empty if there is none, and null if that is no commit. */
export async function deliveredBy(repository: Repository, name: string): Promise<string | null> {
  const { ok, stdout } = await askGit(repository.root, [
    "log",
    "-1",
    "--no-show-signature",
    "--format=%B",
    "--end-of-options",
    `${name}^{commit}`,
    "--",
  ]);
  return ok ? [...stdout.matchAll(/^\s*Gatehouse-Run: (\S+)/gm)].at(-1)?.[1] ?? "" : null;
}
