import { isAbsolute, normalize } from "node:path";
import * as z from "zod";
import type { Finding } from "../../contracts/contract.ts";
import { describeError } from "../../errors.ts";
import { decodeText } from "../../text/decode.ts";
import { parseYaml } from "../../text/yaml.ts";
import { isSuiteFile } from "./suite_files.ts";
import type { SealedFile } from "./vault.ts";

/** The sealer's description of its tests. */
export const SUITE_FILE = "suite.yaml";

const text = z.string().trim().min(1);

const suiteSchema = z.object({
  command: text.describe("the shell command that runs only your tests, from the repository's root"),
  report: text.transform((path) => normalize(path))
    .refine((path) => !isAbsolute(path) && !path.startsWith("../"), "must be a path inside the repository").nullish()
    .describe("the path of the JUnit XML file that the command writes; leave it out if the command prints TAP"),
  tests: z.array(z.union([text, z.number().transform(String)], "must be one word from a test's name")).min(1)
    .refine((words) => new Set(words).size === words.length, "must not list a word twice")
    .describe(
      "a list with one entry for each test: a word from its name, such as rejects_empty_input, that no other has",
    ),
  interface: z.preprocess(asText, text)
    .describe(
      "the files, names, signatures and formats that the tests rely on, and no test code; the builder sees only this",
    ),
});

const EXAMPLE = `\`\`\`yaml
command: python3 -m pytest tests/test_sealed.py --junitxml=report.xml
report: report.xml
tests: [joins_words, rejects_empty_input]
interface: |
  blog/slug.py has slugify(title: str) -> str. An empty title raises ValueError.
\`\`\``;

/** A checked `suite.yaml`. */
export type Suite = z.infer<typeof suiteSchema>;

/** What the sealer is told about `suite.yaml`, from the schema that checks it. */
export function describeSuite(): string {
  return [
    "A program checks your files when you stop. Your reply is not read.",
    "",
    `Last, write \`${SUITE_FILE}\` at the repository's root, with these keys:`,
    "",
    ...Object.entries(suiteSchema.shape).map(([key, field]) => `- \`${key}\`: ${field.description}`),
    "",
    "An example from another project:",
    "",
    EXAMPLE,
    "",
    "Other commands that work:",
    "",
    "- `node --test --test-reporter=tap test/sealed.test.js`",
    "- `npx vitest run sealed --reporter=junit --outputFile=report.xml`, with `report: report.xml`",
    "- `deno test -A --junit-path=report.xml tests/sealed_test.ts`, with `report: report.xml`",
    "- with any other runner, a script that prints `ok - NAME` or `not ok - NAME` for each test, and `# WHY` after a failure",
  ].join("\n");
}

/** The suite that the files describe, or what is wrong with its description. The outermost `suite.yaml` counts. */
export function readSuite(files: SealedFile[]): Suite | Finding[] {
  const [file] = files.filter(({ path }) => isSuiteFile(path)).sort((a, b) => a.path.length - b.path.length);
  if (!file) return [{ path: SUITE_FILE, line: null, rule: "missing", message: "does not exist" }];
  const finding = (message: string): Finding => ({ path: file.path, line: null, rule: "schema", message });
  try {
    const parsed = suiteSchema.safeParse(parseYaml(decodeText(file.content)));
    if (parsed.success) return parsed.data;
    return parsed.error.issues.map(({ path, message }) => finding(`${path.join(".") || "the file"}: ${message}`));
  } catch (error) {
    return [finding(describeError(error))];
  }
}

/** Models often write the interface as a list or a map, which is as good. */
function asText(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(asText).join("\n");
  return typeof value === "object" && value !== null ? JSON.stringify(value, null, 2) : value;
}
