import * as z from "zod";
import { flag, listOf, shellCommand, text } from "./fields.ts";

const shared = z.union([
  text,
  z.strictObject({
    path: text.describe("A file or folder."),
    writable: flag.optional().describe("Whether it may be changed. Default false."),
  }),
]);

/** The value of `workspace`. */
export const workspaceSchema = z.strictObject({
  setup: shellCommand.describe("A shell command that prepares each checkout."),
  teardown: shellCommand.describe("A shell command run in each checkout that was set up, before it is removed."),
  cache: z.strictObject({
    key: listOf(text).describe("The files that decide what set-up makes. Globs are allowed."),
    paths: listOf(text).describe("The folders and files that set-up makes."),
  }).describe("Keeps what set-up makes, to stand in for it while the command and the key files are the same."),
  dir: text.describe("The folder of one package, in which setup, test and teardown run."),
  copy: listOf(text).describe("Untracked files to copy into each checkout. They are never committed."),
  test: shellCommand.describe("The shell command that runs the project's tests."),
  tests: listOf(text).describe("The paths that count as tests, in place of the usual names. Globs or folders."),
  sensitive: listOf(text).describe("Further paths whose change is flagged at the checkpoint. Globs or folders."),
  sandbox: z.enum(["auto", "required", "strict", "off"])
    .describe("Whether, and how closely, to confine agents with bubblewrap. Default auto."),
  share: listOf(shared).describe("Files and folders that the strict sandbox shows, such as toolchains."),
  network: listOf(text).describe("Hosts that the strict sandbox can reach, as name, name:port or *.name."),
}).partial();
