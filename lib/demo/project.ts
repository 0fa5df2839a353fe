import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { git } from "../git/git.ts";
import type { RunStatus } from "../run/status.ts";
import { sandboxProblem } from "../system/sandbox/sandbox.ts";
import arch from "./files/arch.md" with { type: "text" };
import contacts from "./files/contacts.sh" with { type: "text" };
import csvFirst from "./files/csv_first.sh" with { type: "text" };
import csvFixed from "./files/csv_fixed.sh" with { type: "text" };
import prd from "./files/prd.md" with { type: "text" };
import sealed from "./files/sealed.sh" with { type: "text" };
import tests from "./files/tests.sh" with { type: "text" };

/** What the demo's run is asked to do. */
export const DEMO_GOAL = "add CSV export";

/** The project as the demo finds it. Its scripts use nothing but the shell. */
const PROJECT = {
  "README.md": "# Contacts\n\nA contact book: `name|note` on each line of `book.txt`. Run `sh contacts.sh list`.\n",
  "book.txt": 'Front desk|open 9 to 5\nPrint shop|posters, flyers\nHardware store|ask for 3" nails\n',
  "contacts.sh": contacts,
  "test/run.sh": tests,
};

const withExport = contacts.replace("  *)", "  export) . ./csv.sh && export_book ;;\n  *)").replace(
  'list"',
  'list|export"',
);
const withTest = (...checks: string[]): string => tests.replace("exit $failed", [...checks, "exit $failed"].join("\n"));
const COMMA_TEST = `check "export quotes a comma" 'Shop|a, b' export 'name,note\nShop,"a, b"'`;
const QUOTE_TEST = `check "export doubles a quote" 'Shop|"a"' export 'name,note\nShop,"""a"""'`;

/** One for each of the PRD's criteria, in their order. */
const SEALED_TESTS = ["prints_header", "keeps_order", "quotes_comma", "doubles_quote", "empty_note"];
const INTERFACE = "interface: sh contacts.sh export, which reads the file named by BOOK and prints CSV\n";

/** What the scripted agent writes in each step. The first build really does mishandle a double quote. */
export const WORK: Record<string, Record<string, string>> = {
  prd: { ".gatehouse/PRD.md": prd },
  arch: { ".gatehouse/ARCH.md": arch },
  seal: {
    "test/sealed.sh": sealed,
    "suite.yaml": "command: sh test/sealed.sh\n" +
      `tests: [${SEALED_TESTS.join(", ")}]\n` +
      `criteria:\n${SEALED_TESTS.map((test, index) => `  - { id: ${index + 1}, tests: [${test}] }\n`).join("")}` +
      INTERFACE,
  },
  recheck: {
    "test/sealed.sh": sealed.split("\n\n")[0] + `\n\nexpect only_quotes 'Mill|""\\n' 'Mill,""""""'\n`,
    "suite.yaml": `command: sh test/sealed.sh\ntests: [only_quotes]\n${INTERFACE}`,
  },
  build: {
    "csv.sh": csvFirst,
    "contacts.sh": withExport,
    "test/run.sh": withTest(COMMA_TEST),
    ".gatehouse/CONCERNS.md":
      "- csv.sh:1: a field that starts with = is not escaped, so a spreadsheet runs it as a formula.\n",
    ".gatehouse/BUILD.md": "---\ntest: sh test/run.sh\n---\n\n# Summary\n\n`export` prints the book as CSV, " +
      "through the new `csv.sh`.\n\n# Tests\n\nA field with a comma is quoted. The earlier tests still pass.\n",
  },
  harden: { "csv.sh": csvFixed, "test/run.sh": withTest(COMMA_TEST, QUOTE_TEST) },
};

/** Where a demo lives. Removing `folder` removes all of it. */
interface Scratch {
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
    // Its agent is Gatehouse's own script, so the demo also runs where nothing could confine it.
    `workspace: { test: sh test/run.sh${sandboxProblem("auto") ? ", sandbox: off" : ""} }`,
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

/** What the demo invites the person to try at the checkpoint that waits; null where it has nothing to suggest. */
export function demoAdvice({ waiting, checkpoints }: RunStatus): string | null {
  if (!waiting) return null;
  const key = waiting.checkpoint <= 2 ? "v" : "d";
  if (checkpoints[waiting.checkpoint]?.status === "modified") {
    return `Press ${key} to see what came of your feedback, or 1 to approve.`;
  }
  if (waiting.panel.flags.some(({ kind }) => kind === "concern")) {
    return "Try it: d opens the diff, n finds the concern, c comments, and 2 sends.";
  }
  return waiting.checkpoint === 1
    ? "Try it: v opens the PRD, n finds its open question, c answers, and 2 sends."
    : null;
}
