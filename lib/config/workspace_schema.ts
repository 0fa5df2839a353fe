import * as z from "zod";
import { listOf, shellCommand, text } from "./fields.ts";

/** The value of `workspace`. */
export const workspaceSchema = z.strictObject({
  setup: shellCommand.describe("A shell command that prepares each checkout."),
  copy: listOf(text).describe("Untracked files to copy into each checkout. They are never committed."),
  test: shellCommand.describe("The shell command that runs the project's tests."),
  tests: listOf(text).describe("The paths that count as tests, in place of the usual names. Globs or folders."),
  sensitive: listOf(text).describe("Further paths whose change is flagged at the checkpoint. Globs or folders."),
  sandbox: z.enum(["auto", "required", "off"]).describe("Whether to confine agents with bubblewrap. Default auto."),
}).partial();
