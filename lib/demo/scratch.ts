import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { git } from "../git/git.ts";
import { PROJECT } from "./texts.ts";

/** What the demo's run is asked to do. */
export const DEMO_GOAL = "add CSV export";

/** Where a demo lives. Removing `folder` removes all of it. */
export interface Scratch {
  folder: string;
  repository: string;
  home: string;
}

/**
 * Makes a small repository whose agent is `agent`, and points this process away from the person's own runs,
 * configuration and git settings. Call it before any other git command.
 */
export async function createScratch(agent: string[]): Promise<Scratch> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "gatehouse-demo-")));
  const scratch = { folder, repository: join(folder, "contacts"), home: join(folder, "home") };
  Object.assign(process.env, {
    GATEHOUSE_HOME: scratch.home,
    XDG_CONFIG_HOME: join(folder, "config"),
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
  });
  delete process.env.GATEHOUSE_RUN;

  const config = [
    "agents:",
    `  default: { kind: command, model: (scripted), command: ${JSON.stringify(agent)} }`,
    "workspace: { test: sh test/run.sh }",
  ];
  for (const [path, text] of Object.entries({ ...PROJECT, "gatehouse.yaml": config.join("\n") + "\n" })) {
    mkdirSync(dirname(join(scratch.repository, path)), { recursive: true });
    writeFileSync(join(scratch.repository, path), text);
  }
  const place = { cwd: scratch.repository };
  await git(place, ["init", "--quiet", "--template=", "--initial-branch=main"]);
  const settings = { "user.name": "Gatehouse demo", "user.email": "demo@localhost", "commit.gpgSign": "false" };
  for (const [key, value] of Object.entries(settings)) await git(place, ["config", key, value]);
  await git(place, ["add", "--all"]);
  await git(place, ["commit", "--quiet", "--message", "Keep a contact book"]);
  return scratch;
}

/** What was merged, and the new command at work. */
export async function describeResult(repository: string): Promise<string[]> {
  const log = await git({ cwd: repository }, ["log", "--stat", "--format=%h %s", "-1"]);
  const { stdout } = spawnSync("/bin/sh", ["contacts.sh", "export"], { cwd: repository, encoding: "utf8" });
  return ["$ git log --stat -1", log, "", "$ sh contacts.sh export", stdout.trimEnd()];
}
