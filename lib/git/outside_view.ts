import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { askGit, entries, tryGit } from "./git.ts";
import { hooksFolder, type Repository, settingsFolder, shared, userConfigFolder } from "./repository.ts";

/** What the sandbox must know of the person's repository, so that git works in it and cannot be steered from it. */
export interface OutsideView {
  /** The person's checkout, and the files that say what git will later run outside the sandbox. */
  guarded: string[];
  /** The git directory, and the folders from which it borrows objects. */
  objects: string[];
  /** Where git LFS writes whenever git reads a changed file. */
  lfsStorage: string;
  /** The person's own settings that decide how files look to git, as a configuration file. */
  settings: string;
  /** What git does not track in the person's checkout, with a wholly untracked folder as one entry. */
  untracked: string[];
  /** Each remote's `url`, and each `pushurl`, as the settings spell them. */
  fetchUrls: string[];
  pushUrls: string[];
  /** The files that git reads its settings from. */
  configFiles: string[];
}

const SETTING = /([^\0]*)\0([^\0]*)\0([^\n\0]*)(?:\n([^\0]*))?\0/g;
/** None of these holds a credential. */
const HARMLESS_KEY =
  /^(filter\..+|user\.(name|email)|core\.(autocrlf|eol)|safe\.directory|init\.defaultbranch|lfs\.storage)$/;

/** Asks git for all of it. */
export async function outsideView(repository: Repository): Promise<OutsideView> {
  const { root, git_dir } = repository;
  const [hooks, listed, counted, untracked] = await Promise.all([
    hooksFolder(repository),
    askGit(settingsFolder(repository), ["config", "-z", "--list", "--show-scope", "--show-origin"]),
    tryGit(shared(repository), ["count-objects", "-v"]),
    tryGit({ cwd: root }, ["ls-files", "-z", "--others", "--directory"]),
  ]);
  const all = [...listed.stdout.matchAll(SETTING)].map(([, scope, origin, key, value = "true"]) => ({
    scope,
    origin,
    key,
    value,
  }));
  const settings = all.filter(({ key }) => HARMLESS_KEY.test(key));
  const valuesOf = (keys: RegExp): string[] => all.flatMap(({ key, value }) => keys.test(key) && value ? value : []);
  return {
    guarded: [root, git_dir, hooks, join(homedir(), ".gitconfig"), join(userConfigFolder(), "git")],
    objects: [git_dir, ...counted.stdout.match(/(?<=^alternate: ).*/gm) ?? []],
    lfsStorage: resolve(git_dir, settings.findLast(({ key }) => key === "lfs.storage")?.value ?? "lfs"),
    settings: settings.filter(({ scope }) => scope === "global").map(asSection).join(""),
    untracked: entries(untracked.stdout).map((path) => path.replace(/\/$/, "")),
    fetchUrls: valuesOf(/^remote\..+\.url$/),
    configFiles: [...new Set(all.map(({ origin }) => origin))].filter((origin) => origin.startsWith("file:"))
      .map((origin) => resolve(settingsFolder(repository), origin.slice("file:".length))),
    pushUrls: valuesOf(/^remote\..+\.pushurl$/),
  };
}

function asSection({ key, value }: { key: string; value: string }): string {
  const [section, ...rest] = key.split(".");
  const name = rest.pop();
  return `[${section}${rest.length > 0 ? ` ${quoted(rest.join("."))}` : ""}]\n\t${name} = ${quoted(value)}\n`;
}

function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}
