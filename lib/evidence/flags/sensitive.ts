import { matches } from "../../contracts/glob.ts";
import type { Flag } from "../evidence.ts";
import { type ChangedFile, whatHappened } from "./change.ts";

/** Files that decide what is checked, or what runs unasked, after the change has landed. A folder covers all in it. */
const SENSITIVE: Record<string, string[]> = {
  "CI configuration": [
    ".{github,gitea,forgejo}/{workflows,actions}",
    ".{ci,circleci,buildkite,woodpecker,tekton,gitlab/ci}",
    "**/{*.gitlab-ci.yml,Jenkinsfile*}",
    "{.travis,.drone,.woodpecker,.cirrus,appveyor,.appveyor,azure-pipelines,bitbucket-pipelines,cloudbuild}.{yml,yaml}",
  ],
  "list of required reviewers": ["**/CODEOWNERS"],
  "git hook": ["**/.{husky,githooks}", "**/{.pre-commit-config,lefthook,.lefthook,.overcommit}.{yml,yaml}"],
  "Gatehouse configuration": ["**/gatehouse.{yaml,yml}"],
  "agent instructions": [
    "**/{AGENTS,AGENTS.override,CLAUDE,CLAUDE.local,GEMINI}.md",
    "**/.{claude,codex,gemini,opencode,cursor,cursorrules,windsurfrules,clinerules,mcp.json}",
    "**/opencode.{json,jsonc}",
    ".github/{copilot-instructions.md,instructions,agents,hooks}",
  ],
};

/** Whether `path` fits one of the globs, or lies in a folder that does. */
export function isCoveredBy(globs: readonly string[], path: string): boolean {
  return globs.some((glob) => matches(glob, path) || matches(`${glob}/**`, path));
}

/** A flag for each changed file that configures CI, hooks, Gatehouse or agents, or that `listed` covers. */
export function sensitiveFlags(files: ChangedFile[], listed: readonly string[] = []): Flag[] {
  const groups = Object.entries({ ...SENSITIVE, "file listed in workspace.sensitive": listed });
  return files.flatMap((file): Flag[] => {
    const [what] = groups.find(([, globs]) => isCoveredBy(globs, file.path)) ?? [];
    return what ? [{ kind: "sensitive", path: file.path, message: `${what} ${whatHappened(file)}` }] : [];
  });
}
