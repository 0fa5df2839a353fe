import { oneLine } from "../text/sanitize.ts";
import { askGit, entries, git } from "./git.ts";
import { type Repository, settingsFolder, shared } from "./repository.ts";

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
