// git runs filters and merge drivers in the checkout that it is working on. There, a command such as `sh tools/clean.sh`
// would be the agent's version of the script, outside the sandbox. So they are run in the person's checkout instead.

import { askGit, entries } from "./git.ts";
import { type Repository, settingsFolder } from "./repository.ts";

const DRIVER_KEYS = "^(filter\\..*\\.(clean|smudge|process)|merge\\..*\\.driver)$";
/** These read the filtered file from disk, so they must stay where it is. Neither runs anything from the checkout. */
const READS_IN_PLACE = /^git[- ](lfs|annex) /;

/** Settings that make the person's filters and merge drivers run in their own checkout. */
export async function driverSettings(repository: Repository): Promise<string[]> {
  const root = settingsFolder(repository);
  const { stdout } = await askGit(root, ["config", "-z", "--get-regexp", DRIVER_KEYS]);
  // The last value of a key is the one that counts.
  const commands = new Map(
    entries(stdout).map((entry) => {
      const [key, ...lines] = entry.split("\n");
      return [key, lines.join("\n")];
    }),
  );
  return [...commands].filter(([, command]) => command !== "" && !READS_IN_PLACE.test(command))
    .map(([key, command]) => `${key}=${runIn(root, key, command)}`);
}

function runIn(root: string, key: string, command: string): string {
  const quoted = `'${root.replaceAll("'", "'\\''")}'`;
  // git expands % in every command but a long-running filter's.
  const folder = key.endsWith(".process") ? quoted : quoted.replaceAll("%", "%%");
  // A merge driver's three files are named relative to the folder that git started it in.
  const moved = key.startsWith("merge.") ? command.replace(/(["']?)(%[OAB])\1/g, '"$GATEHOUSE_MERGING"/$2') : command;
  return `export GATEHOUSE_MERGING="$PWD"; unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE; cd ${folder} || exit; ${moved}`;
}
