// The files of a sealed suite, and the `suite.yaml` among them that describes it.

import { writeFileSync } from "node:fs";
import { basename, isAbsolute, normalize } from "node:path";
import * as z from "zod";
import type { Finding } from "../contracts/contract.ts";
import { describeError } from "../errors.ts";
import { dropBytecode } from "../git/ledger.ts";
import { clearPath } from "../system/files.ts";
import { decodeText } from "../text/decode.ts";
import { parseYaml } from "../text/yaml.ts";

/** One file of a sealed suite. */
export interface SealedFile {
  path: string;
  content: Buffer;
  executable: boolean;
}

/** The sealer's description of its tests. */
export const SUITE_FILE = "suite.yaml";

const text = z.string().trim().min(1);
const word = z.union([text, z.number().transform(String)], "must be one word from a test's name");

/** The keys of `suite.yaml`. Their descriptions are what the sealer is told. */
export const suiteSchema = z.object({
  command: text.describe("the shell command that runs only your tests, from the repository's root"),
  tests: z.array(word).min(1)
    .refine((words) => new Set(words).size === words.length, "must not list a word twice")
    .describe(
      "a list with one entry for each test, guards included: a part of its name, such as rejects_empty_input, that is in no other test's name",
    ),
  interface: z.preprocess(asText, text)
    .describe(
      "the files, names, signatures and formats that the tests rely on, and no test code; the builder has the task, and of your suite only this",
    ),
  criteria: z.array(
    z.object({
      id: word.nullish(),
      text: text.nullish(),
      tests: z.array(word).nullish().transform((tests) => tests ?? []),
    })
      .refine(({ id, text }) => id || text, "needs an `id` or a `text`"),
  ).nullish().describe(
    "what the change must do, and which entries of `tests` show it. If your task has numbered acceptance criteria, list " +
      "each as `{ id: ITS_NUMBER, tests: [...] }`. If it has none, list each thing that the goal asks for as " +
      "`{ text: ONE_SENTENCE, tests: [...] }`. Give `tests: []` where you have no test: the person who reviews is told. " +
      "List a guard here only under a criterion that asks for something to stay as it is; other guards belong to none",
  ),
  expect: z.enum(["pass", "fail"]).nullish()
    .describe("leave it out, unless the goal is to change no behaviour. Then write only guards, and `expect: pass`"),
  report: text.transform((path) => normalize(path))
    .refine((path) => !isAbsolute(path) && !path.startsWith("../"), "must be a path inside the repository").nullish()
    .describe("leave it out, unless the results must be read from JUnit XML. Then give its file, its folder or a glob"),
});

/** A checked `suite.yaml`. */
export type Suite = z.infer<typeof suiteSchema>;

/** The suite that the files describe, or what is wrong with its description. The outermost `suite.yaml` counts. */
export function readSuite(files: SealedFile[]): Suite | Finding[] {
  const [file] = files.filter(({ path }) => isSuiteFile(path)).sort((a, b) => a.path.length - b.path.length);
  if (!file) return [{ path: SUITE_FILE, line: null, rule: "missing", message: "does not exist" }];
  const finding = (message: string): Finding => ({ path: file.path, line: null, rule: "schema", message });
  try {
    const parsed = suiteSchema.safeParse(parseYaml(decodeText(file.content)));
    if (parsed.success) {
      const { tests, criteria } = parsed.data;
      const known = new Set(tests);
      const unknown = criteria?.flatMap(({ tests }) => tests).filter((test) => !known.has(test)) ?? [];
      if (unknown.length === 0) return parsed.data;
      return [finding(`criteria: may only name entries of \`tests\`\n${unknown.join("\n")}`)];
    }
    return parsed.error.issues.map(({ path, message }) => finding(`${path.join(".") || "the file"}: ${message}`));
  } catch (error) {
    return [finding(describeError(error))];
  }
}

/** The files that are worth keeping in the project: neither `suite.yaml`, nor a stub of the code under test. */
export function testsAmong(files: SealedFile[]): SealedFile[] {
  const suite = readSuite(files);
  const command = Array.isArray(suite) ? "" : suite.command;
  return files.filter(({ path }) => !isSuiteFile(path) && belongsToTests(path, command));
}

/** Models often write the interface as a list or a map, which is as good. */
function asText(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(asText).join("\n");
  return typeof value === "object" && value !== null ? JSON.stringify(value, null, 2) : value;
}

const TEST_PATH = /(^|[^a-z])((conf)?tests?|testdata|specs?|sealed|fixtures?)([^a-z]|$)/i;

/** Whether the path is that of a `suite.yaml`, wherever the sealer put it. */
export function isSuiteFile(path: string): boolean {
  return /^suite\.ya?ml$/.test(basename(path));
}

/** The text of the test files. */
export function sourcesOf(files: SealedFile[]): string[] {
  return files.filter(({ path }) => !isSuiteFile(path)).map(({ content }) => content.toString("utf8"));
}

/** Whether a sealed file is plainly part of the tests. Any other may be a stub of the code that they test. */
export function belongsToTests(path: string, command: string): boolean {
  return isSuiteFile(path) || TEST_PATH.test(path) || command.includes(path);
}

/** Lays the files over a checkout. */
export function placeFiles(files: SealedFile[], dir: string): void {
  for (const { path, content, executable } of files) {
    writeFileSync(clearPath(dir, path), content, { mode: executable ? 0o755 : 0o644 });
    dropBytecode(dir, path);
  }
}
